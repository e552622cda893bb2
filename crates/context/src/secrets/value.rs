//! Tells a value that is secret from one that only stands where a secret would: a placeholder, a name or a reference.

/// What placeholders, the names of fields and well-known defaults are made of.
const PLAIN_WORDS: &str = "a abc access account admin an api app auth bad bar baz bearer boolean change client confirm \
    correct credential credentials current db default demo dev empty enter env false field foo generated goes guest \
    hash hashed header here hidden id in incorrect input insert invalid is it key keys login masked me missing mock \
    my mysql name new nil no none not null number old optional or other pass passphrase passwd password passwords please \
    postgres private prompt put pw pwd real redis refresh replace required reset root same secret secrets session \
    set some str string strong tbd test testing text the this to todo token tokens true undefined unknown unset \
    user username valid value with wrong x yes your";

/// The words are long enough not to turn up in a random key.
pub fn is_placeholder(value: &str) -> bool {
    const MARKS: &str = "example placeholder redacted changeme dummy sample your_ your- fake_ fake- **** ... …";
    /// How the signature of the token that most JWT tutorials print begins.
    const TUTORIAL: &str = "SflKxwRJSMeKKF2QT4";
    let (lower, end) = (value.to_lowercase(), value.rsplit(['-', '_']).next().unwrap_or(value));
    let is_filler = |text: &str| text.chars().all(|c| text.starts_with(c) || matches!(c, '-' | '_'));
    is_filler(value)
        || (end.len() >= 16 && is_filler(end))
        || value.contains(TUTORIAL)
        || MARKS.split(' ').any(|mark| lower.contains(mark))
        || value.contains("xxxx")
        || value.contains("XXXX")
}

/// Whether it stands for something that is filled in elsewhere, or says where the secret is kept.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || "_.:".contains(c));
    let wrapped = [('<', '>'), ('{', '}'), ('[', ']'), ('(', ')'), ('%', '%'), ('@', '@'), ('`', '`')];
    ["${", "$(", "{{", "#{", "%(", "<%", "{}", "://"].iter().any(|mark| value.contains(mark))
        || ["%s", "%v", "./", "../", "~/", "ENC[", "ENC(", "arn:", "vault:", "env:"]
            .iter()
            .any(|it| value.starts_with(it))
        || wrapped.iter().any(|&(open, close)| value.starts_with(open) && value.ends_with(close))
        || value.strip_prefix(['$', '@', ':']).is_some_and(|name| is_name(name.trim_end_matches(char::is_numeric)))
        || (value.contains('_') && value.trim_start_matches('$').split('_').all(is_capital_word))
        || (value.starts_with('/') && !value.contains(char::is_uppercase))
        || value.split_once('{').and_then(|(_, rest)| rest.split_once('}')).is_some_and(|(name, _)| is_name(name))
}

fn is_capital_word(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()) && changes_of_kind(word) <= 2
}

/// The runs of letters, with `camelCase` taken apart.
pub fn words(text: &str) -> Vec<String> {
    let mut apart = String::new();
    for (before, c) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
        apart.extend((c.is_uppercase() && before.is_lowercase()).then_some(' '));
        apart.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    apart.split_whitespace().map(str::to_owned).collect()
}

/// Such as `my-password`, `secret123` or `newPassword`.
fn is_made_of_plain_words(value: &str) -> bool {
    fn spells(word: &str) -> bool {
        let starts = |plain: &str| word.strip_prefix(plain).is_some_and(|rest| rest.is_empty() || spells(rest));
        word.len() <= 24 && PLAIN_WORDS.split_whitespace().any(starts)
    }
    let digits: String = value.chars().filter(char::is_ascii_digit).collect();
    (digits.len() <= 1 || "1234567890".starts_with(&digits)) && words(value).iter().all(|word| spells(word))
}

/// How often the text goes from letters to digits, or from small letters to capitals. Names seldom do, and keys often.
fn changes_of_kind(text: &str) -> usize {
    let changes = |pair: &&[u8]| {
        let letter_and_digit = |a: u8, b: u8| a.is_ascii_alphabetic() && b.is_ascii_digit();
        letter_and_digit(pair[0], pair[1])
            || letter_and_digit(pair[1], pair[0])
            || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    text.as_bytes().windows(2).filter(changes).count()
}

fn longest_consonant_run(word: &str) -> usize {
    word.split(|c| "aeiouy".contains(c)).map(str::len).max().unwrap_or(0)
}

/// Whether it looks random, and so can be no name in a program.
pub fn is_random(value: &str) -> bool {
    let words = words(value);
    let is_pronounceable = |word: &&String| {
        word.len() >= 3 && longest_consonant_run(word) < word.len().min(5) && word.contains(|c: char| c > 'f')
    };
    let pronounceable: usize = words.iter().filter(is_pronounceable).map(String::len).sum();
    let changes = changes_of_kind(value);
    changes >= 2 && (pronounceable * 2 < value.len() || changes * 3 >= value.len())
}

fn is_stand_in(value: &str) -> bool {
    value.contains(char::is_whitespace) || is_placeholder(value) || is_reference(value) || is_made_of_plain_words(value)
}

/// Whether a person or a program could have chosen this as a password. A plain word could.
pub fn could_be_password(value: &str) -> bool {
    value.len() >= 6 && value.len() <= 200 && !is_stand_in(value)
}

/// Whether it is a few words that do not speak of a password, as a message would.
pub fn could_be_passphrase(value: &str) -> bool {
    let words = words(value);
    words.len() >= 4
        && value.starts_with(char::is_lowercase)
        && !words.iter().any(|word| word.starts_with("pass") || ["secret", "your", "must"].contains(&word.as_str()))
        && could_be_password(&value.replace(' ', "-"))
}

/// Whether it is more than a word or two, such as a label or the name of a field would be.
pub fn is_unlike_a_word(value: &str) -> bool {
    let has_sign = value.trim_end_matches([':', '?', '.', '*']).contains(|c| "!@#$%^&*+=~?".contains(c));
    let words = words(value);
    let is_phrase = words.len() >= 4 || matches!(&words[..], [word] if word.len() >= 16);
    let names_itself = words.iter().any(|word| ["password", "secret", "token", "key"].contains(&word.as_str()));
    let is_path = value.contains(['.', '/', ':']);
    let is_unpronounceable = words.iter().any(|word| longest_consonant_run(word) >= 5);
    value.chars().filter(char::is_ascii).count() * 2 > value.len()
        && (value.contains(|c: char| c.is_ascii_digit())
            || has_sign
            || (is_unpronounceable && words.len() == 1)
            || is_random(value)
            || (is_phrase && !names_itself && !is_path))
}

/// Whether a service could have issued this.
pub fn could_be_token(value: &str) -> bool {
    let is_token_char = |c: char| c.is_ascii_alphanumeric() || "+/=_-.~:|".contains(c);
    value.len() >= 12 && value.chars().all(is_token_char) && is_random(value) && !is_stand_in(value)
}
