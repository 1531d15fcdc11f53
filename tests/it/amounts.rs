//! Amounts, currencies and text as spreadsheets and CRMs write them.
