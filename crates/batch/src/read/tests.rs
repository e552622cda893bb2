use proptest::prelude::*;

use super::sheet::MOST_ROWS;
use super::*;

fn read(name: &str, text: &str) -> Result<Sheet, Problem> {
    Format::of(Path::new(name), text).read(text)
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_rows() {
    let files = [
        ("a.csv", "id,prompt,vendor\na,\"Tea, or \"\"chai\"\"?\nSay; why\",gemini\nb,Café?,\n"),
        ("a.csv", "sep=;\nID;Prompt;VENDOR\na;\"Tea, or \"\"chai\"\"?\nSay; why\";Gemini\nb;Café?"),
        ("a.txt", "id\tprompt\tvendor\na\t\"Tea, or \"\"chai\"\"?\nSay; why\"\tgemini\nb\tCafé?\t\n"),
        (
            "a.CSV",
            " id , \"prompt\" , vendor\n a , \"Tea, or \"\"chai\"\"?\nSay; why\" , gemini\u{a0}\nb,  Café?  , \n",
        ),
        (
            "a.csv",
            "My \"list,,\nPrompt\n,,\n\nid,prompt,vendor,,\n\n,,\na,\"Tea, or \"\"chai\"\"?\nSay; why\",gemini,,\nb,Café?\n,,",
        ),
        (
            "a.csv",
            ",notes,provider,prompt,id\n0,x,gemini,\"Tea, or \"\"chai\"\"?\nSay; why\",a\n,notes,provider,prompt,id\n1,,,Café?,b",
        ),
        (
            "-",
            "{\"id\":\"a\",\"Prompt\":\"Tea, or \\\"chai\\\"?\\nSay; why\",\"vendor\":\"gemini\"}\n\n{\"id\":\"b\",\"prompt\":\"Café?\",\"vendor\":null}",
        ),
        (
            "a.json",
            "[{\"id\":\"a\",\"prompt\":\"Tea, or \\\"chai\\\"?\\nSay; why\",\"vendor\":\"gemini\"},\n{\"id\":\"b\",\"prompt\":\"Café?\"}]",
        ),
    ];
    for (name, text) in files {
        let sheet = read(name, text).unwrap();
        let rows: Vec<_> = sheet.rows.iter().map(|row| (&*row.id, &*row.prompt, &*row.vendor)).collect();
        assert_eq!(rows, [("a", "Tea, or \"chai\"?\nSay; why", "gemini"), ("b", "Café?", "")], "{text}");
        assert_eq!(sheet.mistakes, [], "{text}");
    }
}

#[test]
fn a_list_of_prompts_is_not_split() {
    let prompts = ["Tea, prompt, or milk; why?", "\"Carpe diem\" means what?", "{braces}"];
    let list = prompts.join("\n\n");
    for (name, text) in [("a.txt", list.clone()), ("a.csv", format!("Prompt\n{list}"))] {
        let sheet = read(name, &text).unwrap();
        assert_eq!(sheet.rows.iter().map(|row| &row.prompt).collect::<Vec<_>>(), prompts, "{name}");
    }
}

#[test]
fn only_the_prompts_of_a_file_become_rows() {
    let files = [
        ("a.md", "| id | prompt |\n|---|:-:|\n| a | Hi |\n| b | \"Yo\" a\\|b |\n", vec!["Hi", "\"Yo\" a|b"]),
        ("a.md", "# List\n\n| Prompt |\n| --- |\n| Hi |", vec!["Hi"]),
        ("a.csv", "\"id\",\"prompt\"\n\"a\",\"Hi\"\n\u{feff}\"id\",\"prompt\"\n\"b\",\"Yo\"", vec!["Hi", "Yo"]),
        ("a.csv", "Teas\nprompt\nHi\n\u{feff}Teas\nprompt\nYo", vec!["Hi", "Yo"]),
        ("-", "prompt,notes\nHi,x\n", vec!["Hi"]),
        ("a.txt", "My own notes;Prompt\nx;Hi", vec!["Hi"]),
        ("a.csv", "```csv\nprompt\nHi\n```\n", vec!["Hi"]),
        ("-", "```\nHi\nYo\n```", vec!["Hi", "Yo"]),
        ("a.csv", "id,prompt,mode\na,Hi,draft", vec!["Hi"]),
        ("a.json", "{\n \"prompt\": \"Hi\"\n}\n{\n \"prompt\": \"Yo\"\n}", vec!["Hi", "Yo"]),
        ("-", "[\n\"Hi\",\n\"Yo\"\n]", vec!["Hi", "Yo"]),
        ("a.txt", "Is 1,000 big?\nIs 2,000, then?", vec!["Is 1,000 big?", "Is 2,000, then?"]),
        ("a.txt", "#1: what is C#?\n<b> or <i>?\n🍵", vec!["#1: what is C#?", "<b> or <i>?", "🍵"]),
    ];
    for (name, text, prompts) in files {
        let sheet = read(name, text).unwrap();
        assert_eq!(sheet.rows.iter().map(|row| &row.prompt).collect::<Vec<_>>(), prompts, "{text}");
        assert_eq!(sheet.mistakes, [], "{text}");
    }
}

#[test]
fn what_is_not_plainly_a_list_is_refused_unless_it_is_called_one() {
    let wrapped = "Please tell me how long a green tea from the south of Japan should\nsteep in a small pot.";
    let files = [
        ("a.rtf", "Hi", "another kind of file"),
        ("a.py", "import tea", "another kind of file"),
        ("a.txt", "{\\rtf1\\ansi\nHi\\\n}", "line 1 is markup"),
        ("-", "<html>\nHi", "line 1 is markup"),
        ("-", "- prompt: Hi", "line 1 is markup"),
        ("a.md", "# Tea\nHi", "line 1 is a heading"),
        ("a.txt", "Question\nHi", "line 1 is a heading"),
        ("a.txt", "Hi\n\n---\nYo", "line 3 is a rule"),
        ("a.md", "| n | ask |\n|-|-|\n| 1 | Hi |", "line 1 is a row"),
        ("a.txt", "1\tHi\n2\tYo", "line 1 is a row"),
        ("a.txt", "n,question\n1,Hi\n2,\"Tea, please\"", "rows of a table"),
        ("a.txt", wrapped, "line 2 goes on"),
    ];
    for (name, text, why) in files {
        let message = read(name, text).unwrap_err().message;
        assert!(message.contains(why) && message.contains("--format text"), "{text}: {message}");
        assert!(!Format::Lines.read(text).unwrap().rows.is_empty());
    }
}

#[test]
fn a_mistake_has_the_row_that_a_spreadsheet_shows_and_its_column() {
    let cases = [
        ("a.csv", "Title\n\nid,prompt\na,\"two\nlines\"\n\nb,Tea, or milk?", (6, Some("3")), "needs \"quotes\""),
        ("a.csv", "id,prompt\na,\"open\nb,Tea?\n", (2, Some("2")), "does not close"),
        ("a.csv", "id,prompt\na,\"open\nb,\"Tea?\"\n", (2, Some("2")), "does not close"),
        ("a.csv", "prompt,Modle\nTea?,pro", (1, Some("Modle")), "`model`"),
        ("a.csv", "prompt,PROMPT\nTea?,Milk?", (1, Some("PROMPT")), "twice"),
        ("a.csv", "id,prompt\na,Tea?\nprompt,id", (3, None), "a header"),
        ("a.csv", "prompt\nTea?\n```", (3, Some("prompt")), "fence"),
        ("a.md", "| prompt |\n|-|\n| Tea? |\nEnjoy!", (4, None), "no row"),
        ("a.jsonl", "\"Tea?\"\n\n{\"prompt\": \"Tea?\"", (3, None), "JSON"),
        ("a.jsonl", "{\"prompt\": [\"Tea?\"]}", (1, Some("prompt")), "string"),
        ("a.jsonl", "{\"prompt\": \"Tea?\", \"prompt\": \"Milk?\"}", (1, Some("prompt")), "twice"),
    ];
    for (name, text, place, named) in cases {
        let [mistake] = &read(name, text).unwrap().mistakes[..] else { panic!("not one mistake in {text:?}") };
        assert_eq!((mistake.row, mistake.column.as_deref()), place, "{text}");
        assert!(mistake.message.contains(named), "{mistake:?}");
    }
    let endless = "a\n".repeat(MOST_ROWS + 1);
    // It is never closed, so only a reader that stops at the limit gives that as the reason.
    let array = format!("[{}", "\"a\",".repeat(MOST_ROWS + 2));
    let refused = [
        ("a.csv", "id,text\n1,Tea?", "`prompt`"),
        ("a.csv", "prompt\n\n", "no prompts"),
        ("a", &endless, "split"),
        ("a.json", &array, "split"),
    ];
    for (name, text, named) in refused {
        assert!(read(name, text).unwrap_err().message.contains(named), "{named}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn whatever_a_csv_writer_writes_is_read_back(
        prompts in prop::collection::vec("[a\",;|é][a \t\n\",;|é]{0,12}[a\",;|é]", 1..6),
        separator in prop::sample::select(b",;\t|".to_vec()),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["prompt", "id"]).unwrap();
        prompts.iter().for_each(|prompt| writer.write_record([prompt.as_str(), "x"]).unwrap());
        let sheet = read("a.csv", &String::from_utf8(writer.into_inner().unwrap()).unwrap()).unwrap();
        prop_assert_eq!(sheet.rows.into_iter().map(|row| row.prompt).collect::<Vec<_>>(), prompts);
    }
}
