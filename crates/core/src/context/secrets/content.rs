//! The shapes of well-known secrets, and of the placeholders that stand in for them.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexSet};

/// In each shape the group is the secret part. `<<` stands for the start of a word.
const SHAPES: &[(&str, &str)] = &[
    // Code that only mentions the header has no key after it.
    ("a private key", r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,}(?s:.){0,200}?([A-Za-z0-9+/]{40,})"),
    ("a private key", r"BEGIN [A-Z0-9 ]*PRIVATE KEY-{5}(?:\r|\n|\\r|\\n)+[ \t]*([A-Za-z0-9+/]{16,})"),
    ("a private key", r"Private-Lines: \d+\s+([A-Za-z0-9+/]{40,})"),
    ("a private key", r"AGE-SECRET-KEY-1([A-Z0-9]{40,})"),
    ("a private key", r#"(?:client-key-data|tls\.key)"?: *"?LS0tLS1([A-Za-z0-9+/]{40,})"#),
    ("an AWS key", r"<<(?:AKIA|ASIA)([A-Z0-9]{16})\b"),
    ("an AWS key", r#"(?i:secret_?access_?key)["']?\s*[=:]\s*["']?([A-Za-z0-9+/]{40})"#),
    ("an Azure key", r"(?:AccountKey|SharedAccessKey)=([A-Za-z0-9+/]{40,})"),
    ("a GitHub token", r"<<gh[pousr]_([A-Za-z0-9]{30,})"),
    ("a GitHub token", r"github_pat_([A-Za-z0-9]{20}\w{20,})"),
    ("a GitLab token", r"<<glpat-([\w-]{20,})"),
    ("an Anthropic key", r"<<sk-ant-([\w-]{24,})"),
    ("an OpenAI key", r"<<sk-(?:proj|svcacct|admin|or-v1)-([\w-]{24,})"),
    ("an OpenAI key", r"<<sk-([A-Za-z0-9]{32,})"),
    ("an AI service's key", r"<<(?:xai-|gsk_|pplx-|hf_|r8_)([A-Za-z0-9]{34,})"),
    ("a Google key", r"<<AIza([\w-]{35})(?:[^\w+/]|$)"),
    ("a Google token", r"<<(?:GOCSPX-|ya29\.)([\w-]{24,})"),
    ("a Slack token", r"<<(?:xox[abeprs]|xapp)-(\d[A-Za-z0-9-]{16,})"),
    ("a Slack webhook", r"hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})"),
    ("a Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{40,})"),
    ("a Stripe key", r"<<(?:[sr]k_(?:live|test)|whsec)_([A-Za-z0-9]{20,})"),
    ("an npm token", r"<<npm_([A-Za-z0-9]{36,})"),
    ("an npm token", r#":_authToken *= *"?([\w+/=-]{20,})"#),
    ("a PyPI token", r"pypi-AgE([\w-]{40,})"),
    ("a SendGrid key", r"<<SG\.([\w-]{22}\.[\w-]{40,})"),
    ("a service's token", r"<<(?:do[opr]_v1_|shp(?:at|ss|ca)_|dckr_pat_|hvs\.)([\w-]{26,})"),
    ("a JSON Web Token", r"<<eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.([\w-]{16,})"),
    (URL_PASSWORD, r#"://([^\s:/@"'`]*:[^\s/@"'`]+)@[\w\[$<{%]"#),
];
const URL_PASSWORD: &str = "a password in a URL";

/// Inside a string literal a word can follow `\n`, and inside a URL `%3D`.
fn expanded(shape: &str) -> String {
    format!("(?-u){}", shape.replace("<<", r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"))
}

/// One pass finds the shapes that occur at all. Most files have none, and then no other is compiled.
static ANY: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(SHAPES.iter().map(|(_, shape)| expanded(shape))).expect("the shapes are valid"));
static EACH: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

/// The kind and offset of a secret that starts within `starts`.
pub fn find(bytes: &[u8], starts: Range<usize>) -> Option<(&'static str, usize)> {
    if !ANY.is_match(bytes) {
        return None;
    }
    ANY.matches(bytes).into_iter().find_map(|index| {
        let (kind, shape) = SHAPES[index];
        let regex = EACH[index].get_or_init(|| Regex::new(&expanded(shape)).expect("the shapes are valid"));
        regex.captures_iter(bytes).find_map(|found| {
            let (at, secret) = (found.get(0)?.start(), String::from_utf8_lossy(found.get(1)?.as_bytes()));
            let stand_in = if kind == URL_PASSWORD { is_placeholder_login(&secret) } else { is_placeholder(&secret) };
            (starts.contains(&at) && !stand_in).then_some((kind, at))
        })
    })
}

/// The words are long enough not to turn up in a random key.
fn is_placeholder(secret: &str) -> bool {
    const WORDS: &[&str] =
        &["example", "placeholder", "redacted", "changeme", "dummy", "sample", "your_", "your-", "xxxxxx"];
    /// How the signature of the token that most JWT tutorials print begins.
    const TUTORIAL: &str = "SflKxwRJSMeKKF2QT4";
    let one_character = secret.chars().all(|c| secret.starts_with(c) || matches!(c, '-' | '_'));
    one_character
        || secret.starts_with(TUTORIAL)
        || WORDS.iter().any(|word| secret.contains(word) || secret.contains(&word.to_ascii_uppercase()))
}

fn is_placeholder_login(login: &str) -> bool {
    const WORDS: &[&str] = &[
        "bar",
        "dbpass",
        "dbpassword",
        "mypass",
        "mypassword",
        "mysecretpassword",
        "pass",
        "passwd",
        "password",
        "postgres",
        "pw",
        "pwd",
        "root",
        "secret",
        "test",
        "token",
        "yourpassword",
    ];
    let (user, password) = login.split_once(':').unwrap_or(("", login));
    let variable = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let after_digits = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < password.len() && after_digits.starts_with(['?', ',']);
    let is_template = ["${", "$(", "{{", "#{", "%(", "%s", "%v", "..."].iter().any(|mark| password.starts_with(mark))
        || [('<', '>'), ('{', '}'), ('[', ']'), ('(', ')'), ('%', '%')]
            .iter()
            .any(|&(open, close)| password.starts_with(open) && password.ends_with(close))
        || password.strip_prefix('$').is_some_and(|name| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_'));
    is_port
        || is_template
        || password == user
        || (variable(password) && password.contains('_'))
        || WORDS.contains(&password.to_ascii_lowercase().replace(['_', '-'], "").as_str())
        || is_placeholder(password)
}

#[cfg(test)]
pub(in crate::context) mod tests {
    use super::*;

    /// Secrets are put together at run time, so that this file holds none.
    fn random(length: usize) -> String {
        "q7Rw2Zk9Lm4Tb8Vn".chars().cycle().take(length).collect()
    }

    pub fn token() -> String {
        format!("ghp_{}", random(36))
    }

    fn kind_in(text: &str) -> Option<&'static str> {
        find(text.as_bytes(), 0..text.len()).map(|(kind, _)| kind)
    }

    fn header(kind: &str) -> String {
        format!("-----BEGIN {kind} KEY-----")
    }

    fn url(login: &str) -> String {
        format!("postgres://{login}@db.internal/app")
    }

    #[test]
    fn well_known_shapes_are_secrets() {
        let key = |between: &str| format!("{}{between}{}", header("RSA PRIVATE"), random(64));
        let cases = [
            ("a key block", key("\n"), "a private key"),
            ("a key in JSON", key("\\n"), "a private key"),
            ("an encrypted key", key("\nProc-Type: 4,ENCRYPTED\n\n"), "a private key"),
            ("an AWS id", format!("id=AKIA{}", random(16).to_uppercase()), "an AWS key"),
            ("an AWS secret", format!("AWS_SECRET_ACCESS_KEY = '{}'", random(40)), "an AWS key"),
            ("GitHub", token(), "a GitHub token"),
            ("after an escape", format!("first\\n{}", token()), "a GitHub token"),
            ("after a placeholder", format!("ghp_{} {}", "x".repeat(36), token()), "a GitHub token"),
            ("fine-grained", format!("github_pat_{}_{}", random(22), random(59)), "a GitHub token"),
            ("OpenAI", format!("sk-{}", random(48)), "an OpenAI key"),
            ("an OpenAI project", format!("sk-proj-{}", random(90)), "an OpenAI key"),
            ("Anthropic", format!("sk-ant-api03-{}", random(90)), "an Anthropic key"),
            ("Google", format!("?key=AIza{}&q", random(35)), "a Google key"),
            ("Slack", format!("xoxb-{}-{}", 271828182, random(24)), "a Slack token"),
            ("Stripe", format!("sk_live_{}", random(24)), "a Stripe key"),
            ("npm", format!("npm_{}", random(36)), "an npm token"),
            ("a JWT", format!("eyJ{0}.eyJ{0}.{0}", random(30)), "a JSON Web Token"),
            ("a connection URL", url(&format!("app:{}", random(9))), URL_PASSWORD),
            ("a URL without a user", url(&format!(":{}", random(9))), URL_PASSWORD),
        ];
        for (name, text, kind) in cases {
            assert_eq!(kind_in(&text), Some(kind), "{name}");
        }
    }

    #[test]
    fn placeholders_and_look_alikes_are_not() {
        let cases = [
            ("a header in code", format!("if line == \"{}\" {{ parse(line) }}", header("PRIVATE"))),
            ("an elided key", format!("{}\nMIIE...\n", header("PRIVATE"))),
            ("a public key", format!("{}\n{}", header("PUBLIC"), random(64))),
            ("a manual's key", format!("AKIA{}EXAMPLE", "IOSFODNN7")),
            ("crossed out", format!("ghp_{}", "X".repeat(36))),
            ("zeros", format!("sk_live_{}", "0".repeat(24))),
            ("an invitation", format!("sk-ant-{}", "your-api-key-goes-right-here")),
            ("the end of a word", format!("task-{}", random(40))),
            ("a class name", "sk-fading-circle-with-a-rather-long-name".into()),
            ("the word password", url("user:PASSWORD")),
            ("a variable", url("app:${DB_PASSWORD}")),
            ("a format string", url("{user}:{password}")),
            ("stars", url("app:****")),
            ("a default login", url("guest:guest")),
            ("a port and an address", "http://localhost:3000?to=ann@mail.test".into()),
        ];
        for (name, text) in cases {
            assert_eq!(kind_in(&text), None, "{name}");
        }
    }
}
