//! A verdict or a total that rests on a part of the facts says so.
