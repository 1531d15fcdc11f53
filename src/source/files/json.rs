//! JSON exports, a row at a time: an array of row objects, several such arrays, or one object a line.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use foldhash::HashMap;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::layout::{FileRow, Layout, OnRow, unknown_view};
use super::open::{Text, check_row_size, is_banner};
use crate::domain::View;
use crate::source::views::{Grain, MOST_COLUMNS, known_column, recognise, spec};
use crate::support::error::{Context, Error, Result};

pub(super) fn looks_like_json(head: &[u8]) -> bool {
    let mut rest = head.trim_ascii_start();
    while let Some(end) =
        rest.iter().position(|&byte| byte == b'\n').filter(|&end| end < 200 && is_banner(&rest[..end]))
    {
        rest = rest[end..].trim_ascii_start();
    }
    let mut marks = rest.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'[' | b']')))
}

/// Reads every row, and returns the layouts that the rows' keys add up to.
pub(super) fn read(text: Text, on_row: &mut OnRow<'_>) -> Result<Vec<Layout>> {
    let position = Position::default();
    let mut input = Tracked { input: BufReader::with_capacity(1 << 18, text.skipping(0)), position: &position };
    let mut rows =
        RowVisitor { on_row, position: &position, fields: HashMap::default(), keys: Default::default(), failure: None };
    let line = || format!("line {}", position.lines.get() + 1);
    while input.skip_to_value().context(line)? {
        if let Err(error) = (&mut rows).deserialize(&mut serde_json::Deserializer::from_reader(&mut input)) {
            // serde_json counts lines from the start of this value, not of the file.
            let text = error.to_string();
            let message = if error.is_eof() {
                "the JSON is cut short"
            } else {
                text.split(" at line ").next().unwrap_or_default()
            };
            return Err(rows.failure.unwrap_or_else(|| Error::new(message).within(line())));
        }
    }

    let layout = |(view, mut names): (View, BTreeSet<&str>)| {
        // OBJECT_CONSTRUCT leaves a NULL out, so one figure may be missing from every row.
        if let Grain::Region { figures, .. } = spec(view).grain
            && figures.iter().any(|figure| names.contains(figure))
        {
            names.extend(figures);
        }
        Layout::of(&Vec::from_iter(names))
    };
    rows.keys.into_iter().map(layout).collect()
}

#[derive(Default)]
struct Position {
    lines: Cell<u64>,
    since_row: Cell<usize>,
}

struct Tracked<'a, R> {
    input: R,
    position: &'a Position,
}

impl<R: BufRead> Tracked<'_, R> {
    /// Skips white space and banners. False at the end of the file.
    fn skip_to_value(&mut self) -> Result<bool> {
        loop {
            match self.input.fill_buf()?.first() {
                None => return Ok(false),
                Some(b'{' | b'[') => return Ok(true),
                Some(byte) if byte.is_ascii_whitespace() => self.read_exact(&mut [0])?,
                Some(_) => {
                    let mut line = Vec::new();
                    self.input.by_ref().take(1024).read_until(b'\n', &mut line)?;
                    if !is_banner(&line) {
                        return Err(Error::new("expected a JSON object or array"));
                    }
                    self.position.lines.update(|lines| lines + 1);
                }
            }
        }
    }
}

impl<R: Read> Read for Tracked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.read(buffer)?;
        self.position
            .lines
            .update(|lines| lines + buffer[..bytes].iter().filter(|&&byte| byte == b'\n').count() as u64);
        self.position.since_row.update(|before| before + bytes);
        check_row_size(self.position.since_row.get())?;
        Ok(bytes)
    }
}

struct Field {
    column: &'static str,
    text: String,
    is_number: bool,
}

struct RowVisitor<'a, 'b> {
    on_row: &'a mut OnRow<'b>,
    position: &'a Position,
    /// The column that each key names.
    fields: HashMap<String, Option<&'static str>>,
    /// The fields that any row of each view had.
    keys: BTreeMap<View, BTreeSet<&'static str>>,
    /// Our own error, which serde's cannot carry.
    failure: Option<Error>,
}

impl RowVisitor<'_, '_> {
    fn refuse<E: de::Error>(&mut self, error: Error) -> E {
        self.failure = Some(error);
        E::custom("a row was refused")
    }

    fn hand_over(&mut self, values: &[Field], number: u64) -> Result<()> {
        let spec = recognise(|wanted| values.iter().any(|field| field.column == wanted)).ok_or_else(|| {
            unknown_view()
                .hint("JSON must be an array of row objects, or one a line; take the rows out of anything around them")
        })?;
        let seen = self.keys.entry(spec.view).or_default();
        let mut cells = [&[][..]; MOST_COLUMNS];
        let mut is_number = [false; MOST_COLUMNS];
        for field in values {
            if let Some((index, _)) = spec.position(field.column).filter(|(index, _)| cells[*index].is_empty()) {
                seen.insert(spec.columns[index].name);
                cells[index] = field.text.as_bytes().trim_ascii();
                is_number[index] = field.is_number;
            }
        }
        (self.on_row)(&FileRow { spec, cells, is_number, day: None, number })
    }
}

impl<'de> DeserializeSeed<'de> for &mut RowVisitor<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut RowVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row as a JSON object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        let line = self.position.lines.get() + 1;
        self.position.since_row.set(0);
        let mut values = Vec::new();
        let mut is_status = false;
        while let Some(key) = row.next_key::<String>()? {
            is_status |= key == "status";
            let is_wrapper = values.is_empty() && wraps_rows(&key);
            if self.fields.len() > 1000 {
                self.fields.clear();
            }
            match *self.fields.entry(key).or_insert_with_key(|key| known_column(key)) {
                Some(name) => {
                    // As a tree of values, a long array would take many times the memory of its text.
                    let value: Box<RawValue> = row.next_value()?;
                    let first = value.get().bytes().next().unwrap_or_default();
                    let text = match first {
                        b'{' if !name.ends_with("_ACCESSED") && !["LISTINGS", "PRICING_PLAN"].contains(&name) => {
                            let error = Error::new("it has an object for each column, as pandas writes by default");
                            return Err(self.refuse(error.hint("write rows instead, with to_json(orient=\"records\")")));
                        }
                        b'n' => String::new(),
                        b'"' => serde_json::from_str(value.get()).map_err(de::Error::custom)?,
                        _ => value.get().to_owned(),
                    };
                    values.push(Field { column: name, text, is_number: matches!(first, b'-' | b'0'..=b'9') });
                }
                // DBeaver wraps the rows in an object, under the query or the view's name.
                None if is_wrapper => return row.next_value_seed(&mut *self).and_then(|()| skip_rest(row)),
                None => drop(row.next_value::<IgnoredAny>()?),
            }
        }
        // `snow sql` prints the answer to a USE statement as a row of its own.
        if is_status && values.is_empty() {
            return Ok(());
        }
        self.hand_over(&values, line).map_err(|error| self.refuse(error.within(format!("line {line}"))))
    }
}

fn wraps_rows(key: &str) -> bool {
    let key = key.to_uppercase();
    ["DATA", "ROWS", "RESULTS", "ITEMS"].contains(&key.as_str())
        || View::ALL.iter().any(|view| key.contains(view.name()))
}

fn skip_rest<'de, A: MapAccess<'de>>(mut object: A) -> Result<(), A::Error> {
    while object.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
    Ok(())
}
