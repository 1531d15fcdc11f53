//! A frame as the bytes of a Parquet file.
//!
//! Polars' own writer hashes every text to make a column's dictionary. Ours come in runs and share their views, so
//! [`Distinct`] numbers them several times as fast.

use polars::prelude::*;
use polars_arrow::array::{Array, DictionaryArray, PrimitiveArray, Utf8ViewArray};
use polars_io::parquet::write::{StatisticsOptions, get_encodings};
use polars_parquet::parquet::error::ParquetError;
use polars_parquet::read::FallibleStreamingIterator;
use polars_parquet::write::{
    CompressionOptions, Compressor, DynIter, DynStreamingIterator, Encoding, FileWriter, Version, WriteOptions,
    array_to_columns,
};

use crate::facts::Distinct;
use crate::support::error::Result;

/// The same rows always give the same bytes.
pub(super) fn encoded(frame: &DataFrame) -> Result<Vec<u8>> {
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        compression: CompressionOptions::Zstd(None),
        version: Version::V1,
        data_page_size: None,
    };
    let schema = frame.schema().to_arrow(CompatLevel::newest());
    let encodings = get_encodings(&schema);
    let mut writer = FileWriter::try_new(Vec::new(), schema, options)?;
    let mut columns = Vec::new();
    for (column, field, encoding) in
        itertools::izip!(frame.columns(), writer.parquet_schema().fields(), encodings.iter())
    {
        let array = column.rechunk().as_materialized_series().to_arrow(0, CompatLevel::newest());
        let pages = match array.as_any().downcast_ref() {
            Some(texts) => array_to_columns(dictionary(texts)?, field.clone(), options, &[Encoding::RleDictionary])?,
            None => array_to_columns(array, field.clone(), options, encoding)?,
        };
        columns.extend(pages.into_iter().map(|pages| {
            let pages = pages.map(|page| page.map_err(|error| ParquetError::OutOfSpec(error.to_string())));
            Ok(DynStreamingIterator::new(
                Compressor::new_from_vec(pages, options.compression, Vec::new()).map_err(PolarsError::from),
            ))
        }));
    }
    writer.write(frame.height() as u64, DynIter::new(columns.into_iter()))?;
    writer.end(None)?;
    Ok(writer.into_inner())
}

fn dictionary(texts: &Utf8ViewArray) -> Result<Box<dyn Array>> {
    let Distinct { numbers, firsts, .. } = Distinct::of(&[texts], texts.len());
    let values = Utf8ViewArray::from_slice_values(
        firsts.into_iter().map(|row| texts.get(row).unwrap_or_default()).collect::<Vec<_>>(),
    );
    let nulls = texts.validity().filter(|_| texts.null_count() > 0).cloned();
    Ok(DictionaryArray::try_from_keys(PrimitiveArray::from_vec(numbers).with_validity(nulls), values.boxed(), false)?
        .boxed())
}
