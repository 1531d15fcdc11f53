//! Bytes into text, for every file that sharepulse reads. chardetng chooses the encoding, and encoding_rs decodes.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// The detector is slow, so it is given this much of a file.
const SAMPLE_BYTES: usize = 8 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// The encoding of a file that starts with `start`, which may be all of it. A byte order mark comes first, and then
/// the encoding that the user named.
pub fn encoding_of(path: &Path, start: &[u8], is_whole: bool, named: Option<&'static Encoding>) -> &'static Encoding {
    Encoding::for_bom(start).map(|(encoding, _)| encoding).or(named).unwrap_or_else(|| {
        // Cells of plain ASCII would tell the detector nothing.
        let cells = start.split_inclusive(|byte| b",\n".contains(byte)).filter(|cell| !cell.is_ascii());
        let sample: Vec<u8> = cells.flatten().copied().take(SAMPLE_BYTES).collect();
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&sample, is_whole && sample.len() < SAMPLE_BYTES);
        let encoding = detector.guess(None, Utf8Detection::Allow);
        if encoding != UTF_8 {
            tracing::warn!("{} is not Unicode, and is read as {}; if names look wrong, give its encoding as `--encoding` or `roster.encoding`", path.display(), encoding.name());
        }
        encoding
    })
}

/// The input as UTF-8, without a byte order mark. Bytes that do not decode are an error, which ends with `remedy`.
pub fn decoded(input: impl Read, encoding: &'static Encoding, remedy: &'static str) -> impl Read {
    let input = BufReader::with_capacity(BUFFER_BYTES, input);
    let decoder = encoding.new_decoder_with_bom_removal();
    Utf8Reader { input, decoder, remedy, unread: VecDeque::new(), line: 1, state: State::Decoding }
}

struct Utf8Reader<R> {
    input: R,
    decoder: Decoder,
    remedy: &'static str,
    /// What was decoded for a buffer that had no room for it.
    unread: VecDeque<u8>,
    line: usize,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Decoding,
    Ended,
    Malformed,
}

impl<R: BufRead> Read for Utf8Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The decoder needs room for a whole character, however little the caller asks for.
        let mut room = [0; 16];
        if self.unread.is_empty() {
            if buffer.len() >= room.len() {
                return self.decode(buffer);
            }
            let written = self.decode(&mut room)?;
            self.unread.extend(&room[..written]);
        }
        self.unread.read(buffer)
    }
}

impl<R: BufRead> Utf8Reader<R> {
    fn decode(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.state == State::Decoding {
            let bytes = self.input.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(bytes, buffer, is_last);
            self.input.consume(read);
            self.line += memchr::memchr_iter(b'\n', &buffer[..written]).count();
            match result {
                DecoderResult::Malformed(..) => self.state = State::Malformed,
                DecoderResult::InputEmpty if is_last => self.state = State::Ended,
                _ => {}
            }
            if written > 0 {
                return Ok(written);
            }
        }
        if self.state == State::Ended {
            return Ok(0);
        }
        let Self { line, decoder, remedy, .. } = self;
        let message = format!("line {line} has bytes that are not {}; {remedy}", decoder.encoding().name());
        Err(io::Error::new(io::ErrorKind::InvalidData, message))
    }
}

/// An encoding by its name, for a flag or a config key.
pub fn encoding_named(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("expected an encoding such as \"windows-1251\" or \"shift_jis\"")
}

#[cfg(test)]
mod tests {
    use encoding_rs::{EUC_KR, GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1253};

    use super::*;

    fn text(bytes: &[u8], named: Option<&'static Encoding>) -> io::Result<String> {
        io::read_to_string(decoded(bytes, encoding_of(Path::new("file"), bytes, true, named), "name it"))
    }

    #[test]
    fn each_encoding_gives_the_same_text_wherever_its_first_accent_is() {
        for (name, legacy) in [
            ("Müller", WINDOWS_1252),
            ("L’Oréal", WINDOWS_1252),
            ("Café", WINDOWS_1252),
            ("Ромашка и партнёры", WINDOWS_1251),
            ("Żółta Łódź Spółka", WINDOWS_1250),
            ("Ελληνικά Πετρέλαια", WINDOWS_1253),
            ("株式会社さくら商事", SHIFT_JIS),
            ("北京数据科技有限公司", GBK),
            ("한국데이터 주식회사", EUC_KR),
        ] {
            for rows_before in [1, 20_000] {
                let plain = format!("ID,NAME\n{}c2,{name}", "c1,Acme\n".repeat(rows_before));
                let marked = format!("\u{feff}{plain}");
                let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
                let forms = [
                    plain.clone().into_bytes(),
                    marked.clone().into_bytes(),
                    legacy.encode(&plain).0.into(),
                    utf16(u16::to_le_bytes),
                    utf16(u16::to_be_bytes),
                ];
                for (form, bytes) in forms.iter().enumerate() {
                    assert!(text(bytes, None).unwrap() == plain, "{name} after {rows_before} rows, in form {form}");
                }
            }
        }
    }

    #[test]
    fn a_buffer_of_any_size_is_filled() {
        let plain = "€ 株式会社 😀 é".repeat(9);
        for size in 1..40 {
            let mut input = decoded(plain.as_bytes(), UTF_8, "");
            let mut buffer = vec![0; size];
            let mut read = Vec::new();
            while let written @ 1.. = input.read(&mut buffer).unwrap() {
                read.extend_from_slice(&buffer[..written]);
            }
            assert_eq!(read, plain.as_bytes());
        }
    }

    #[test]
    fn a_named_encoding_is_used() {
        assert_eq!(text(b"\xd1\xe1", encoding_named("windows-1251").ok()).unwrap(), "Сб");
    }

    #[test]
    fn bytes_that_do_not_decode_are_an_error_with_their_line() {
        for bytes in [&b"\xef\xbb\xbfa\nb\nCaf\xe9 Nord\n"[..], b"\xef\xbb\xbfa\nb\nCaf\xc3"] {
            assert_eq!(text(bytes, None).unwrap_err().to_string(), "line 3 has bytes that are not UTF-8; name it");
        }
    }
}
