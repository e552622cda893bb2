//! The names under which tools keep secrets. A name that only mentions one, like `secrets.rs`, is not among them.

use std::path::Path;

const FOLDERS: &[&str] = &[".aws", ".gnupg", ".kube", ".password-store", ".secrets", ".ssh"];
const NAMES: &[&str] = &[
    ".boto",
    ".dev.vars",
    ".dockercfg",
    ".envrc",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".vault-token",
    "_netrc",
    "kubeconfig",
];
/// Names that are secret only inside one folder.
const PAIRS: &[(&str, &str)] =
    &[(".docker", "config.json"), ("gh", "hosts.yml"), (".codex", "auth.json"), (".composer", "auth.json")];
const EXTENSIONS: &[&str] = &[
    "env", "jks", "kdbx", "key", "keychain", "keystore", "keytab", "p12", "p8", "pem", "pfx", "ppk", "tfstate",
    "tfvars",
];
const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
/// Words that mark a data file, but not source code, as secret.
const STEMS: &[&str] = &["credentials", "secret", "secrets", "service-account-key", "serviceaccountkey"];
const DATA: &[&str] = &["cfg", "conf", "csv", "ini", "json", "properties", "toml", "txt", "xml", "yaml", "yml"];
const TEMPLATES: &[&str] = &["dist", "example", "sample", "template", "tmpl", "tpl"];
const BACKUPS: &[&str] = &["~", ".backup", ".bak", ".old", ".orig", ".save", ".swp"];

/// Whether the folder is, or lies in, one such as `.ssh`.
pub fn in_secret_folder(folder: &Path) -> bool {
    folder.iter().any(|name| {
        name.as_encoded_bytes().starts_with(b".") && FOLDERS.iter().any(|own| name.eq_ignore_ascii_case(own))
    })
}

pub fn is_or_links_to_secret_name(path: &Path) -> bool {
    has_secret_name(path) || path.canonicalize().is_ok_and(|real| has_secret_name(&real))
}

pub fn has_secret_name(file: &Path) -> bool {
    let lower = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let whole = without_copy_marks(&lower(file));
    let mut name = whole.as_str();
    while let Some(original) = BACKUPS.iter().find_map(|end| name.strip_suffix(end)) {
        name = original;
    }
    let folder = file.parent().unwrap_or(file);
    // The file's own name is included, since `.secrets` is as often a file as a folder.
    in_secret_folder(file)
        || PAIRS.iter().any(|&(parent, own)| name == own && lower(folder) == parent)
        || (is_secret(name) && !name.split(['.', '-', '_']).any(|word| TEMPLATES.contains(&word)))
        || name.rsplit_once('.').is_some_and(|(_, end)| end != "env" && EXTENSIONS.contains(&end))
}

/// File managers and browsers call a copy `.env (1)`, `.env copy 2`, `credentials - Copy.json` or `Copy of id_rsa`.
fn without_copy_marks(name: &str) -> String {
    if !name.contains([' ', '(']) {
        return name.to_owned();
    }
    let parts = name.strip_prefix("copy of ").unwrap_or(name).split('.').map(|part| {
        let (own, mark) = part.split_at(part.find([' ', '(']).unwrap_or(part.len()));
        let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit() || "()-".contains(c));
        let is_mark = mark.starts_with(" - ") || mark.contains("copy") || mark.split(' ').all(is_number);
        if is_mark { own } else { part }
    });
    parts.collect::<Vec<_>>().join(".")
}

/// The names that a word such as `example` makes innocent.
fn is_secret(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
    let starts =
        |head: &str| name.strip_prefix(head).is_some_and(|rest| matches!(rest.get(..1), None | Some("." | "-" | "_")));
    let marked = || {
        let first = stem.trim_start_matches('.').split('.').next().unwrap_or(stem);
        STEMS.contains(&first) || stem.ends_with("credentials") || stem.starts_with("client_secret")
    };
    NAMES.contains(&name)
        || starts(".env")
        || extension == "env"
        || (stem.ends_with(".env")
            && ["local", "dev", "development", "prod", "production", "staging"].contains(&extension))
        || (matches!(extension, "" | "txt") && SSH_KEYS.iter().any(|key| starts(key) || stem.ends_with(key)))
        || (extension == "json"
            && (starts("service-account") || starts("service_account") || stem.ends_with(".tfvars")))
        || ((extension.is_empty() || DATA.contains(&extension)) && marked())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_at_any_depth_and_in_any_case() {
        let cases = [
            ("environments", ".env a/b/.ENV .env.local .env-prod prod.env app.env.local .envrc", true),
            ("keys", "id_rsa a/id_ed25519_work deploy_id_rsa tls.PEM a.key a.p12 example.com.key", true),
            ("logins", ".npmrc .netrc credentials a/Credentials.json gcp-credentials.json secrets.prod.yml", true),
            ("cloud files", "client_secret_1.json service-account.json a.tfstate .docker/config.json", true),
            ("whole folders", ".aws/config home/.SSH/config .kube/cache/x", true),
            ("backups", ".env~ id_rsa.bak a.pem.old a.tfstate.backup", true),
            ("templates", ".env.example .env.local.sample example.env secrets.example.yml a.tfvars.example", false),
            ("public keys", "id_rsa.pub a.crt", false),
            ("source about secrets", "tokenizer.rs secrets.rs credentials.py id_rsa.go env.rs vite.env.ts", false),
            ("near misses", ".environment keys.json config.json secretary.txt .env/lib/a.py docs/secrets.md", false),
        ];
        for (name, paths, secret) in cases {
            for path in paths.split(' ') {
                assert_eq!(has_secret_name(Path::new(path)), secret, "{name}: {path}");
            }
        }
        for copy in
            [".env (1)", "credentials (1).json", "credentials(2).json", ".env copy 2", "id_rsa - Kopie", "Copy of .env"]
        {
            assert!(has_secret_name(Path::new(copy)), "{copy}");
        }
        assert!(!has_secret_name(Path::new("secret garden.txt")));
    }
}
