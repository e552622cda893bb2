//! Finds secrets by where they stand: assigned to a name such as `password`, in a URL, or in a Kubernetes Secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::value::{self, could_be_passphrase, could_be_password, could_be_token, is_random, is_unlike_a_word};

/// The words that say of a name that it holds a secret.
static SECRET_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = "pass(?:word|wd|phrase)?|pwd?|secret|token|key|credentials?|auth|bearer|basic|identified by";
    Regex::new(&format!("(?i-u){words}")).expect("the pattern is valid")
});

/// What can stand between a name and its value. The groups say which form it is.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"(?<beside>\\?["']?(?:,?\s{1,80}(?:[+-]\s{1,80})?)"?(?i:value)"?[ ]?[:=][ ]?)"#,
        r#"(?:\\?["']\]?)?[ \t]*(?::[ ]?(?:&(?:'static )?)?[A-Za-z\[\]]{3,14}[ ]|[ ]string[ ])?(?<sign>:=|=>|\?=|={1,3}|:|\|\||\?\?)[ \t]*(?<below>\r?\n[ \t]+)?"#,
        r#"(?<argument>["'],[ ]?)"#,
        r"(?<tag>>)",
        r"(?<space>[ (])",
    ];
    Regex::new(&format!(r"(?-u)^(?:{})", forms.join("|"))).expect("the pattern is valid")
});

const PASSWORD: &str = "a password";
const TOKEN: &str = "a key or token";

/// The kind and offset of each secret.
pub fn find(text: &str) -> impl Iterator<Item = (&'static str, usize)> {
    // Most prompts have none of these, and are spared the patterns.
    let lower = text.to_ascii_lowercase();
    let hints = ["pass", "pw", "secret", "token", "key", "credential", "auth", "bearer", "identified"];
    let names = hints.iter().any(|hint| lower.contains(hint)).then(|| SECRET_WORDS.find_iter(text.as_bytes()));
    let assigned = names.into_iter().flatten().filter_map(|end| Some((assigned_at(text, end.range())?, end.start())));
    let logins = text.match_indices("://").chain(text.match_indices(r":\/\/"));
    let logins = logins.filter(|(at, mark)| has_password(&text[at + mark.len()..]));
    assigned
        .chain(logins.map(|(at, _)| ("a password in a URL", at)))
        .chain(logins_of_curl(text).map(|at| (PASSWORD, at)))
        .chain(kubernetes_data(text).map(|at| ("a Kubernetes Secret", at)))
}

/// The start of a text, as far as any one value reaches.
fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(1000)]
}

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Password,
    /// A password or a token.
    Secret,
    Token,
    /// A token follows after a space, as in a header.
    Scheme,
}

fn holds(name: &str, end: &str, before: &str) -> Option<Holds> {
    const KEYS: &str = "access account admin api app application auth client consumer encryption license licence \
        master private secret service session shared signing storage subscription";
    const PUBLIC_TOKENS: [&str; 7] = ["page", "next", "continuation", "sync", "csrf", "idempotency", "key"];
    let (words, end) = (value::words(name), value::words(end).into_iter().next()?);
    let is_own_word = words.contains(&end);
    let qualifier = words.iter().rev().skip_while(|word| !word.ends_with(&end)).nth(1).map_or("", String::as_str);
    let is_key = |word: &str| KEYS.split_whitespace().any(|own| own == word);
    match end.as_str() {
        "password" | "passwd" | "passphrase" | "identified" => Some(Holds::Password),
        "pass" | "pwd" | "pw" if is_own_word || name.starts_with("PG") => Some(Holds::Password),
        "secret" => Some(Holds::Secret),
        "key" if qualifier == "secret" => Some(Holds::Secret),
        "key" if is_key(qualifier) || words.iter().any(|word| word.strip_suffix("key").is_some_and(is_key)) => {
            Some(Holds::Token)
        }
        "key" if is_constant(name) && !["", "public", "pub", "cache", "gpg", "site"].contains(&qualifier) => {
            Some(Holds::Token)
        }
        "token" if before.to_ascii_lowercase().ends_with("authorization: ") => Some(Holds::Scheme),
        "token" if !PUBLIC_TOKENS.contains(&qualifier) => Some(Holds::Token),
        "credential" | "credentials" | "auth" if is_own_word => Some(Holds::Token),
        "bearer" => Some(Holds::Scheme),
        "basic" if before.to_ascii_lowercase().contains("authorization") => Some(Holds::Scheme),
        _ => None,
    }
}

fn is_constant(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

/// Whether a name that goes on so after its secret word still holds the secret itself, as `PASSWORD_PROD` does.
fn is_only_qualified(name: &str, ending: &str) -> bool {
    const ABOUT_IT: &str = "ALG ARN CHARS DIR ENV ERROR FIELD FILE FORMAT HASH HEADER ID LABEL LENGTH NAME PARAM PATH \
        PATTERN PREFIX PROMPT REGEX SIZE TTL TYPE URI URL VAR";
    let is_stage = |word: &str| ["base", "dev", "live", "prod", "production", "staging", "value"].contains(&word);
    let is_qualifier = |word: &str| {
        is_stage(word)
            || (is_constant(name) && !word.contains('_') && !ABOUT_IT.split_whitespace().any(|it| it == word))
    };
    ending.trim_start_matches('_').chars().all(|c| c.is_ascii_digit())
        || ending.strip_prefix('_').is_some_and(is_qualifier)
}

/// The kind of secret that is assigned to the name which has one of the secret words at `word`, if one is.
fn assigned_at(text: &str, word: Range<usize>) -> Option<&'static str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let following = near(&text[word.end..]);
    let after = following.trim_start_matches(is_in_name);
    let separator = SEPARATOR.captures(after.as_bytes())?;
    let line = &text[text.ceil_char_boundary(word.start.saturating_sub(100))..word.start];
    let line = line.rsplit('\n').next().unwrap_or(line);
    let before = line.trim_end_matches(|c| is_in_name(c) || "-.".contains(c));
    let name = &text[word.start - (line.len() - before.len())..word.end];
    let ending = &following[..following.len() - after.len()];
    let holds = holds(name, &text[word], before).filter(|_| is_only_qualified(name, ending))?;
    let (between, rest) = after.split_at(separator.get(0)?.end());
    let is = |form| separator.name(form).is_some();
    let written = Written::at(rest, is("tag"))?;

    let is_option = name.starts_with("--") || before.ends_with("ENV ") || before.contains("login ");
    let assigns = match separator.name("sign").map(|sign| sign.as_bytes()) {
        // A choice between two texts, as in `hidden ? "password" : "text"`.
        Some(b":") if before.contains(" ? ") => false,
        Some(sign) => written.quoted || !(is("below") || matches!(sign, b"==" | b"===" | b"||" | b"??")),
        None if is("argument") => before.trim_end_matches(['"', '\'']).ends_with('('),
        None if is("tag") => before.ends_with('<'),
        None if is("space") => {
            let is_statement = between == " " && (is_constant(name) || name.eq_ignore_ascii_case("identified by"));
            let is_setter = between == "(" && (name.contains("set") || name.contains("with"));
            holds == Holds::Scheme || is_option || (written.quoted && (is_statement || is_setter))
        }
        None => true,
    };
    if !assigns {
        return None;
    }
    let (value, is_env) = (written.value, is_constant(name) && name.len() > 4);
    let is_setting = written.ends_line || (between == "=" && written.ends_pair) || (is("space") && is_option);
    let is_env_line = is_env && between == "=" && written.ends_line && !value.contains(['$', '(', '[']);
    let is_literal = written.quoted || is_env_line || is_bare_literal(value, is_setting);

    // A word or a few can be a label, or the name of a field, so they count only where neither is usual.
    let is_plain_assignment = between.trim() == "=" && written.quoted && value::words(name).len() <= 2;
    let is_word_meant = ending.is_empty()
        && value.chars().all(|c| c.is_ascii_alphabetic())
        && ((is_env && (written.quoted || written.ends_line))
            || (!value.contains(char::is_uppercase)
                && (is_plain_assignment || (written.ends_line && value.len() >= 8))));
    let is_password = could_be_password(value) && (is_unlike_a_word(value) || is_word_meant);
    match holds {
        Holds::Scheme => (could_be_token(value) && value.len() >= 16).then_some(TOKEN),
        _ if !is_literal => None,
        Holds::Password => (is_password || (is_plain_assignment && could_be_passphrase(value))).then_some(PASSWORD),
        Holds::Secret if is_password && value.len() >= 8 && (is_env || !value.contains(['-', '_', '.', '\\'])) => {
            Some(TOKEN)
        }
        Holds::Secret | Holds::Token => could_be_token(value).then_some(TOKEN),
    }
}

/// Whether a value with no quotes is the thing itself, and no expression or type in a program.
fn is_bare_literal(value: &str, is_setting: bool) -> bool {
    let has_call = value.contains(['(', '[', '{', '<']);
    let is_code = (has_call && (!is_setting || value.ends_with(['(', '[', '{', ')', ']', '>'])))
        || value.starts_with(['$', '&', '*', '!', '\\'])
        || value.contains("::")
        || value.contains("->")
        || value::words(value).last().is_some_and(|word| is_type(word) && value.ends_with(char::is_alphabetic));
    let is_one_case = is_constant(value) || !value.contains(char::is_uppercase);
    let is_name = has_call || value.contains('.') || (value.contains('_') && is_one_case);
    !is_code && ((is_setting && !is_name) || is_random(value))
}

fn is_type(word: &str) -> bool {
    ["key", "secret", "password", "token", "string", "bytes", "array", "uint", "buffer"].contains(&word)
}

/// A value as it stands in a text.
struct Written<'a> {
    value: &'a str,
    quoted: bool,
    /// Nothing but a comment follows it on its line.
    ends_line: bool,
    /// It ends as a value does in a connection string, a query or a command.
    ends_pair: bool,
}

impl<'a> Written<'a> {
    fn at(text: &'a str, in_tag: bool) -> Option<Self> {
        let line = text.split(['\n', '\r']).next()?;
        let opened = line.strip_prefix(['b', 'r', '@']).unwrap_or(line);
        let quote = [r#"\""#, r#"""""#, "\"", "'", "`"].into_iter().find(|quote| opened.starts_with(quote));
        let (value, after) = match quote {
            Some(quote) => opened[quote.len()..].split_once(quote)?,
            None if in_tag => line.split_once("</")?,
            None => {
                let word = line.split(char::is_whitespace).next()?;
                // In a file of settings, a password can hold any sign.
                let is_whole =
                    word.len() == line.trim_end().len() && !word.ends_with([',', ';', ')', '}', '"', '\'', '`']);
                let has_more = word.split(['&', ';']).skip(1).any(|pair| pair.contains('='));
                let ends = ['"', '\'', '`', ';', '&', ',', ')', '}', '\\'];
                let end = if is_whole && !has_more && !word.contains("\\n") { None } else { word.find(ends) };
                line.split_at(end.unwrap_or(word.len()))
            }
        };
        let ends_line = after.trim().is_empty() || after.starts_with(" #") || after.starts_with("\\n");
        let ends_pair = after.starts_with([';', '&', ' ', '"', '\'', '`']);
        Some(Self { value, quoted: quote.is_some() || in_tag, ends_line, ends_pair })
    }
}

/// Whether the part of a URL after its scheme begins with a token, or a login that has a real password.
fn has_password(rest: &str) -> bool {
    let address = near(rest).split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next().unwrap_or_default();
    if address
        .split_once('@')
        .is_some_and(|(user, _)| user.len() >= 20 && !user.contains(['/', ':']) && could_be_token(user))
    {
        return true;
    }
    let Some((user, rest)) = address.split_once(':').filter(|(user, _)| !user.contains(['/', '?', '#', '['])) else {
        return false;
    };
    // A password can hold an unescaped `/` or `@`, so the host is what follows the last `@` before the path.
    let Some(first) = rest.find('@') else { return false };
    let authority = rest[first..].find(['/', '?', ',']).map_or(rest, |path| &rest[..first + path]);
    let Some((password, host)) = authority.rsplit_once('@') else { return false };
    let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_port.len() < password.len() && after_port.starts_with(['/', '\\', '?', '#', ',']);
    if is_port || host.is_empty() || password == user || !could_be_password(password) {
        return false;
    }
    // Tests and manuals use hosts that cannot exist, with passwords that nobody would choose.
    let host = host.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c)).next().unwrap_or(host);
    let is_reserved = host.to_ascii_lowercase().split('.').any(|label| ["example", "test", "invalid"].contains(&label));
    let mut escaped = password.split('%');
    let unescaped: String =
        escaped.next().into_iter().chain(escaped.map(|part| part.get(2..).unwrap_or(part))).collect();
    !is_reserved || (unescaped.len() >= 8 && is_unlike_a_word(&unescaped))
}

fn logins_of_curl(text: &str) -> impl Iterator<Item = usize> {
    let options = text.contains("curl").then(|| text.match_indices(" -u ").chain(text.match_indices(" --user ")));
    options.into_iter().flatten().filter_map(|(at, option)| {
        let login = near(&text[at + option.len()..]).split_whitespace().next()?.trim_matches(['"', '\'', '`']);
        let (_, password) = login.split_once(':')?;
        (could_be_password(password) && is_unlike_a_word(password) && password.contains(char::is_alphabetic))
            .then_some(at)
    })
}

/// Where a manifest of the kind `Secret` has a value under `data` or `stringData`.
fn kubernetes_data(text: &str) -> Option<usize> {
    let mut start = 0;
    for manifest in text.split_inclusive("---\n") {
        let is_secret = || manifest.lines().any(|line| without_diff_mark(line).trim() == "kind: Secret");
        if let Some(at) = (manifest.contains("kind: Secret") && is_secret()).then(|| first_datum(manifest)).flatten() {
            return Some(start + at);
        }
        start += manifest.len();
    }
    None
}

fn without_diff_mark(line: &str) -> &str {
    line.strip_prefix(['+', '-']).unwrap_or(line)
}

fn first_datum(manifest: &str) -> Option<usize> {
    let (mut at, mut data_indent) = (0, None);
    for line in manifest.split_inclusive('\n') {
        let entry = without_diff_mark(line).trim_start();
        let indent = line.len() - entry.len();
        data_indent = data_indent.filter(|outer| indent > *outer);
        let value = entry.split_once(": ").map(|(_, value)| value.trim().trim_matches(['"', '\'']));
        if data_indent.is_some() && value.is_some_and(could_be_password) {
            return Some(at);
        }
        if matches!(entry.trim_end(), "data:" | "stringData:") {
            data_indent = Some(indent);
        }
        at += line.len();
    }
    None
}
