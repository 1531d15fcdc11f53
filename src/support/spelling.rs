//! Texts that look alike but are made of different characters, as copying and pasting leaves them.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Whether a character takes no room: a joiner, a soft hyphen, a mark of direction, a filler or a byte order mark.
pub fn is_invisible(letter: char) -> bool {
    matches!(
        letter,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
    )
}

/// The text without the spaces and invisible characters around it.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|letter: char| letter.is_whitespace() || is_invisible(letter))
}

/// The text as it looks: trimmed, with composed accents, and without invisible characters.
pub fn visible(text: &str) -> Cow<'_, str> {
    let text = trimmed(text);
    if text.is_ascii() { text.into() } else { text.chars().filter(|&letter| !is_invisible(letter)).nfc().collect() }
}

/// One spelling for all texts that a reader would take for the same. It is [`visible`], has letters of ordinary
/// width, and has ASCII's spaces, hyphens and apostrophes.
pub fn plain(text: &str) -> Cow<'_, str> {
    let text = trimmed(text);
    if text.is_ascii() {
        return text.into();
    }
    let mut plain = String::new();
    for letter in text.chars().filter(|&letter| !is_invisible(letter)) {
        match letter {
            '\u{2010}'..='\u{2015}' | '\u{2212}' => plain.push('-'),
            '‘' | '’' | 'ʼ' => plain.push('\''),
            '\u{ff00}'..='\u{ffef}' => plain.extend(letter.nfkc()),
            _ if letter.is_whitespace() && !letter.is_ascii() => plain.push(' '),
            _ => plain.push(letter),
        }
    }
    plain.nfc().collect()
}

/// A heading as it is compared. Letter case does not count, and neither does what divides its words.
pub fn heading_key(heading: &str) -> String {
    let divides = |letter: char| letter.is_whitespace() || "_-.".contains(letter);
    plain(heading).to_lowercase().replace(divides, "")
}

/// What stands for a decomposed letter in lower case where accents and apostrophes are left out. `None` if it stays.
pub fn unaccented(letter: char) -> Option<&'static str> {
    match letter {
        'ß' => Some("ss"),
        'æ' => Some("ae"),
        'œ' => Some("oe"),
        'ø' => Some("o"),
        'ł' => Some("l"),
        'đ' | 'ð' => Some("d"),
        'ı' => Some("i"),
        '\'' | '’' | '‘' | '`' | 'ʼ' => Some(""),
        _ => is_combining_mark(letter).then_some(""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_look_alike_have_one_plain_spelling() {
        for text in ["Café d'Or-1", "Cafe\u{301}\u{a0}d’Or\u{2011}１", "\u{feff} Ca\u{ad}fé d'Or–1\u{200b}\u{200e}"]
        {
            assert_eq!(plain(text), "Café d'Or-1");
        }
        assert_eq!(visible("\u{202a}Cafe\u{301} d’Or\u{202c}"), "Café d’Or");
    }
}
