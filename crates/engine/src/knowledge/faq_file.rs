//! Reads FAQs from a UTF-8 CSV file with a header row.

use std::collections::{HashMap, hash_map::Entry};

use askonce_core::{
    knowledge::Faq,
    names::FaqId,
    question::{Question, QuestionKey},
};
use csv::{ReaderBuilder, StringRecord, Trim};

const MOST_ROWS: usize = 100_000;
const MOST_WARNINGS: usize = 100;

const QUESTION: [&str; 3] = ["question", "q", "问题"];
const ANSWER: [&str; 3] = ["answer", "a", "答案"];

#[derive(Debug, Default)]
pub(super) struct FaqFile {
    /// No question is in two of them.
    pub faqs: Vec<Faq>,
    /// A column that the file lacks leaves what is stored as it is.
    pub has_action: bool,
    pub has_exact_only: bool,
    pub warnings: Vec<String>,
}

/// Rows with one `id` are one FAQ; without one, rows with one answer.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    Id(FaqId),
    Answer(String),
}

struct Columns {
    question: usize,
    answer: usize,
    id: Option<usize>,
    action: Option<usize>,
    exact_only: Option<usize>,
    count: usize,
}

impl FaqFile {
    /// The error is a sentence for the operator, with the line.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes)
            .map_err(|cause| format!("the file is not UTF-8 ({cause}); save it as CSV UTF-8"))?;
        let mut reader = ReaderBuilder::new().flexible(true).trim(Trim::All).from_reader(text.as_bytes());
        let columns = Columns::of(reader.headers().map_err(|cause| cause.to_string())?)?;
        let mut file = Self {
            has_action: columns.action.is_some(),
            has_exact_only: columns.exact_only.is_some(),
            ..Self::default()
        };
        let mut groups: HashMap<Group, usize> = HashMap::new();
        let mut owners: HashMap<QuestionKey, (usize, usize)> = HashMap::new();
        let mut conflicts = 0;
        // Numbered as a spreadsheet shows them, with the header as row 1.
        for (row, record) in (2..).zip(reader.records()) {
            let record = record.map_err(|cause| format!("row {row}: {cause}"))?;
            if row > MOST_ROWS + 1 {
                return Err(format!("the file has more than {MOST_ROWS} rows"));
            }
            if record.iter().all(str::is_empty) {
                continue;
            }
            let at_row = |fault: String| format!("row {row}: {fault}");
            let faq = columns.read(&record).map_err(at_row)?;
            let question = faq.questions[0].clone();
            let group = faq.id.clone().map_or_else(|| Group::Answer(faq.answer.clone()), Group::Id);
            let index = *groups.entry(group).or_insert(file.faqs.len());
            match file.faqs.get_mut(index) {
                Some(earlier) => combine(earlier, faq).map_err(at_row)?,
                None => file.faqs.push(Faq { questions: vec![], ..faq }),
            }
            match owners.entry(question.key()) {
                Entry::Vacant(vacancy) => {
                    vacancy.insert((index, row));
                    file.faqs[index].questions.push(question);
                }
                Entry::Occupied(owner) if owner.get().0 != index => {
                    conflicts += 1;
                    if conflicts <= MOST_WARNINGS {
                        let (text, first) = (question.text(), owner.get().1);
                        file.warnings.push(format!(
                            "row {row} was left out: {text:?} has another answer in row {first}"
                        ));
                    }
                }
                Entry::Occupied(_) => {}
            }
        }
        if conflicts > MOST_WARNINGS {
            file.warnings
                .push(format!("{} more rows were left out for the same reason", conflicts - MOST_WARNINGS));
        }
        file.faqs.retain(|faq| !faq.questions.is_empty());
        if file.faqs.is_empty() {
            return Err("the file has a header and no FAQs".into());
        }
        Ok(file)
    }
}

/// A later row of an FAQ may leave its action out, but not contradict it.
fn combine(earlier: &mut Faq, row: Faq) -> Result<(), String> {
    if earlier.answer != row.answer {
        return Err("an earlier row with this id has another answer".into());
    }
    if row.action.is_some() && earlier.action.is_some() && earlier.action != row.action {
        return Err("an earlier row of this FAQ has another action".into());
    }
    earlier.action = earlier.action.take().or(row.action);
    earlier.exact_only |= row.exact_only;
    Ok(())
}

impl Columns {
    fn of(header: &StringRecord) -> Result<Self, String> {
        let find =
            |names: &[&str]| header.iter().position(|cell| names.contains(&cell.to_lowercase().as_str()));
        let (Some(question), Some(answer)) = (find(&QUESTION), find(&ANSWER)) else {
            return Err(
                "row 1 must name the columns `question` and `answer` (or 问题 and 答案), with commas between"
                    .into(),
            );
        };
        let (id, action, exact_only) = (find(&["id"]), find(&["action"]), find(&["exact_only"]));
        Ok(Self { question, answer, id, action, exact_only, count: header.len() })
    }

    fn read(&self, record: &StringRecord) -> Result<Faq, String> {
        if record.iter().skip(self.count).any(|cell| !cell.is_empty()) {
            return Err(
                "it has more cells than the header; put quotes around a cell that holds a comma".into()
            );
        }
        let cell = |column: Option<usize>| {
            column.and_then(|column| record.get(column)).filter(|cell| !cell.is_empty())
        };
        let exact_only = match cell(self.exact_only).map(str::to_lowercase).as_deref() {
            None | Some("false" | "no" | "0" | "否") => false,
            Some("true" | "yes" | "1" | "是") => true,
            Some(other) => return Err(format!("`exact_only` is {other:?}, and must be true or false")),
        };
        let faq = Faq {
            id: cell(self.id).map(str::parse).transpose().map_err(|fault| format!("{fault}"))?,
            questions: vec![
                Question::new(cell(Some(self.question)).unwrap_or_default())
                    .map_err(|fault| fault.to_string())?,
            ],
            // A file saved on Windows has its own line ends inside cells too.
            answer: cell(Some(self.answer)).unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n"),
            action: cell(self.action).map(str::parse).transpose().map_err(|fault| format!("{fault}"))?,
            exact_only,
            valid_from: None,
            valid_until: None,
            only_for: Default::default(),
        };
        faq.fault().map_or(Ok(faq), |(_, fault)| Err(fault))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(Vec<String>, String)>, String> {
        let texts = |faq: Faq| (faq.questions.into_iter().map(String::from).collect(), faq.answer);
        Ok(FaqFile::read(text.as_bytes())?.faqs.into_iter().map(texts).collect())
    }

    #[test]
    fn a_windows_file_with_swapped_columns_reads_like_a_clean_one() {
        let clean = read("question,answer\n运费,\"一\n二\"\n邮费,\"一\n二\"\nHours?,Nine\n").unwrap();
        assert_eq!(clean.len(), 2);
        let saved = "\u{feff}答案, Question ,\r\n\"一\r\n二\",运费,\r\n,,\r\n\"一\r\n二\",邮费\r\nNine,Hours?,\r\nNine,hours\r\n";
        assert_eq!(read(saved).unwrap(), clean);
    }

    #[test]
    fn ids_keep_equal_answers_apart() {
        assert_eq!(
            read("id,question,answer\na,Open on Monday?,Yes\nb,Ship abroad?,Yes\na,Monday?,Yes\n")
                .unwrap()
                .len(),
            2
        );
    }

    #[test]
    fn a_question_with_two_answers_keeps_the_first_and_says_so() {
        let file = FaqFile::read(b"question,answer\nHours?,Nine\nhours,Ten\nClosing?,Ten\n").unwrap();
        assert_eq!(file.warnings, ["row 3 was left out: \"hours\" has another answer in row 2"]);
        assert_eq!(file.faqs.iter().map(|faq| faq.questions.len()).collect::<Vec<_>>(), [1, 1]);
    }

    #[test]
    fn faults_name_their_row() {
        for (text, fault) in [
            ("frage;antwort\n", "row 1 must name the columns"),
            ("question,answer\n", "no FAQs"),
            ("question,answer\nA?,a\nB?,\n", "row 3: the answer is empty"),
            ("question,answer\n,a\n", "row 2: the question is empty"),
            ("question,answer\nA?,yes, of course\n", "row 2: it has more cells"),
            ("id,question,answer\n1,A?,a\n1,B?,b\n", "row 3: an earlier row with this id"),
            ("question,answer,exact_only\nA?,a,maybe\n", "row 2: `exact_only`"),
        ] {
            assert!(read(text).unwrap_err().contains(fault), "{text}");
        }
        assert!(FaqFile::read(b"question,answer\n\xd4\xcb,a\n").unwrap_err().contains("not UTF-8"));
    }
}
