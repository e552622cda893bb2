//! Files and packed context reach the site byte for byte, or the prompt does not go.

use lastword_replica::Layout::*;
use lastword_replica::{Upload, UploadFault};
use lastword_tests::{ANSWER, Case, PROMPT, each, rows};

use crate::{EVERY_SITE, and_claude};

const FLAGS: &[&str] = &["--file", "thé 緑茶.txt", "--file", "leaves.zip"];

fn write_files(case: &Case) -> [Upload; 2] {
    let files = [(FLAGS[1], b"Steep.\r\n".to_vec()), (FLAGS[3], (0..=255).cycle().take(70_000).collect())];
    files.map(|(name, bytes)| {
        case.write(name, &bytes);
        Upload { name: name.to_owned(), bytes }
    })
}

#[tokio::test]
async fn files_arrive_whole_and_are_confirmed_on_the_sent_turn() {
    let table = [
        rows("prompt progress", &[ChatGptClassic, GrokA, ClaudeB], ()),
        rows("late progress", EVERY_SITE, ())
            .page(|page| page.upload = Some(UploadFault::LateProgress))
            .timing("lateSignsMs", 4000),
    ];
    each(table, async |case, ()| {
        let files = write_files(case);
        let asked = case.ask_with(FLAGS).await;
        asked.answers(ANSWER);
        case.received(&[PROMPT]);
        assert!(case.latest().files == files, "the files differ\n{asked}");
        for (n, file) in files.iter().enumerate() {
            asked.has(&format!("/attachments/{n}/name"), &*file.name).has(&format!("/attachments/{n}/confirmed"), true);
        }
    })
    .await;
}

#[tokio::test]
async fn a_failed_upload_is_named_and_nothing_is_sent() {
    let table = rows("the second file", &and_claude(EVERY_SITE), ());
    each([table.page(|page| page.upload = Some(UploadFault::Rejects("leaves.zip".to_owned())))], async |case, ()| {
        write_files(case);
        let asked = case.ask_with(FLAGS).await;
        case.received(&[]);
        asked.fails_with("provider.upload-failed").has("/sent", "no").mentions("/error/message", "leaves.zip");
    })
    .await;
}

#[tokio::test]
async fn context_goes_inline_when_small_and_else_as_one_upload() {
    each([rows("small", &[ChatGptShell], 1), rows("large", &[Gemini], 6000)], async |case, lines| {
        let source = "fn steep() -> u8 { 2 }\n".repeat(lines);
        case.write("src/tea.rs", &source);
        case.write("src/.env", "PASSWORD=hunter2");
        case.ask_with(&["--context", "src"]).await.answers(ANSWER);
        let received = case.latest();
        let names: Vec<_> = received.files.iter().map(|file| &file.name).collect();
        assert_eq!(names, if lines == 1 { &[][..] } else { &["context.md"] });
        let packed = received.files.first().map_or((&received.prompt).into(), |it| String::from_utf8_lossy(&it.bytes));
        assert!(received.prompt.contains(PROMPT), "{}", received.prompt);
        assert!(packed.contains("src/tea.rs") && packed.contains(&source) && !packed.contains("hunter2"));
    })
    .await;
}
