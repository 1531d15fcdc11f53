//! Yes and no, as spreadsheets write them in their languages.

use crate::support::spelling;

const YES: &str = "true t yes y on checked ✓ ✔ ☑ ✅ wahr ja j vrai oui verdadero sí si vero sì waar verdadeiro sim \
    sant sann sand tosi kyllä prawda tak pravda ano igaz igen doğru evet истина да はい 是 예";
const NO: &str = "false f no n off unchecked ✗ ✘ ☐ ❌ falsch nein faux non falso onwaar nee não nao falskt usann falsk \
    nej nei epätosi ei fałsz nie nepravda ne hamis nem yanlış hayır ложь нет いいえ 否 아니요";

/// `None` for any other text.
pub(crate) fn yes_or_no(cell: &str) -> Option<bool> {
    let word = spelling::plain(cell).to_lowercase();
    let has = |list: &str| list.split(' ').any(|listed| listed == word);
    // Access writes true as -1.
    match word.replace(',', ".").parse::<f64>() {
        Ok(1.0 | -1.0) => Some(true),
        Ok(0.0) => Some(false),
        _ if has(YES) => Some(true),
        _ => has(NO).then_some(false),
    }
}
