mod keeping;

use std::time::Duration;

use lastword_core::session::Turn;

use super::*;

fn stored(store: &Store) -> TurnId {
    let session = Session::new(
        ulid::Ulid::new().to_string(),
        "site",
        "https://site.example/".into(),
        Turn::new("Tea?", Duration::ZERO, jiff::Timestamp::now()),
    );
    store.create(&session, "Tea?").unwrap();
    session.latest()
}

#[test]
fn a_record_that_cannot_be_read_is_reported_and_left_alone() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().into());
    let (good, bad) = (stored(&store), stored(&store));
    let path = store.folder(&bad.session).join(RECORD);
    let other = fs::read_to_string(store.folder(&good.session).join(RECORD)).unwrap();
    let cases = [
        ("", Code::StoreDamaged),
        (r#"{"version": 1, "id": "#, Code::StoreDamaged),
        (&other, Code::StoreDamaged),
        (r#"{"version": 2, "anything": []}"#, Code::StoreNewer),
    ];
    for (content, code) in cases {
        fs::write(&path, content).unwrap();
        assert_eq!(store.update(&bad, |session| session.tab = Some("t".into())).unwrap_err().code, code);
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
        assert_eq!(store.load(&good.session).unwrap().id, good.session);
    }
}

#[test]
fn a_session_is_found_by_a_unique_prefix_and_never_by_a_path() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().into());
    let (first, _) = (stored(&store).session, stored(&store));
    assert_eq!(store.find(&first[..22].to_lowercase()).unwrap().id, first);
    assert_eq!(store.find(&first[..2]).unwrap_err().code, Code::SessionAmbiguous);
    for name in ["", ".", "..", &format!("../sessions/{first}")] {
        assert_eq!(store.find(name).unwrap_err().code, Code::SessionNotFound, "{name}");
    }
}

#[test]
fn updates_from_many_threads_are_all_kept() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().into());
    let id = stored(&store);
    std::thread::scope(|scope| {
        for n in 0..8 {
            let (store, id) = (&store, &id);
            scope.spawn(move || store.update(id, |session| session.turn_mut(id).warn(n.to_string().into())).unwrap());
        }
    });
    assert_eq!(store.load(&id.session).unwrap().turn(&id).warnings.len(), 8);
}

#[cfg(unix)]
#[test]
fn sessions_are_private_to_the_user() {
    use std::os::unix::fs::PermissionsExt;
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().join("new"));
    let id = stored(&store);
    for path in [home.path().join("new"), store.folder(&id.session), store.text_path(&id, Text::Prompt)] {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

#[cfg(unix)]
#[test]
fn a_key_outlives_a_disk_that_fails_to_show_its_session() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().into());
    let id = stored(&store);
    store.save_key("tea", &KeyRecord { turn: id.clone(), request: String::new(), content: None }).unwrap();
    let sessions = home.path().join("sessions");
    fs::rename(&sessions, home.path().join("aside")).unwrap();
    std::os::unix::fs::symlink("sessions", &sessions).unwrap();
    store.sweep_keys().unwrap();
    assert_eq!(store.key("tea").unwrap().map(|key_record| key_record.turn), Some(id.clone()));
    assert_eq!(store.load_turn(&id).unwrap_err().code, Code::StoreIo);

    fs::remove_file(&sessions).unwrap();
    assert!(store.key("tea").unwrap().is_none(), "a session that is really gone frees its key");
}
