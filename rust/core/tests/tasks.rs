//! Feeds files and arrays to a task that only writes down its rows, in every shape of column.

use std::io::Cursor;
use std::ops::Range;

use hitmiss_core::Result;
use hitmiss_core::base::error::Field;
use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::base::simd::Backend;
use hitmiss_core::column::{Column, Dtype, Matrix, MatrixBuffer, Numbers, Shape, ShapeBuffers};
use hitmiss_core::ingest::{self, ColumnRole, Files, Input, Origin, Query, Request, Schema, Task};
use hitmiss_core::io::table::{ColumnRef, Condition, PRED, TRUTH, Usual};
use hitmiss_core::io::{self, ChunkSizes, Options, Shard, Source};
use hitmiss_core::labels::Resolver;
use hitmiss_core::labels::{Label, Rules};
use hitmiss_core::tally::Batch;
use hitmiss_core::tasks::labels::{LabelSpec, LabelState};

const VALUE: Usual = Usual { option: "value=", holds: "the values", names: &["loss"], ..PRED };

#[derive(Clone)]
struct Collect {
    schema: Schema,
    systems: Vec<String>,
    /// The truth and the predictions of each row, written out. They are sorted.
    rows: Vec<String>,
}

fn task(truth: Option<Shape>, shape: Shape) -> Collect {
    let schema = Schema {
        truth: truth.map(|shape| ColumnRole { shape, usual: &TRUTH }),
        prediction: ColumnRole { shape, usual: if truth.is_some() { &PRED } else { &VALUE } },
        allows_unpaired: true,
        sentences: false,
    };
    Collect { schema, systems: vec!["only".into()], rows: Vec::new() }
}

fn show(column: &Column, row: usize, field: Field) -> Result<String> {
    let simd = Backend::best();
    Ok(match column {
        Column::Matrix(matrix) => {
            let mut values = vec![0.0; matrix.width];
            matrix.read(row, &mut values, simd);
            let classes = String::from_iter(matrix.classes.iter().map(Label::plain));
            if values[0].is_nan() { "-".into() } else { format!("{classes}{values:?}") }
        }
        Column::List(list) => match list.get(row) {
            None => "-".into(),
            Some(items) => {
                let items = items.map(|item| show(&list.items, item, field));
                format!("({})", items.collect::<Result<Vec<_>>>()?.join(" "))
            }
        },
        plain => {
            let value = plain.value(row, simd).and_then(|value| value.into_label(row));
            match value.map_err(|bad| bad.in_field(field))?.as_in_file() {
                Label::Missing => "-".into(),
                label => label.plain(),
            }
        }
    })
}

impl ingest::Reading for Collect {
    fn schema(&self) -> Schema {
        self.schema
    }

    fn convert<'c>(
        &self,
        _: &ingest::Origin,
        raw: ingest::RawColumn<'c, '_>,
    ) -> Result<Column<'c>> {
        Ok(raw.column)
    }
}

impl Task for Collect {
    type Accumulator<'a> = Vec<String>;

    fn reading(&self) -> &dyn ingest::Reading {
        self
    }

    fn systems(&self) -> usize {
        self.systems.len()
    }

    fn system_names(&self) -> &[String] {
        &self.systems
    }

    fn row_filter(&self, _: &Runtime, _: &Query) -> ingest::Filter<'_> {
        unreachable!("these tests list no rows")
    }

    fn accumulator(&self, _: &Runtime, _: Input) -> Vec<String> {
        Vec::new()
    }

    fn add(&self, seen: &mut Vec<String>, batch: &Batch, rows: Range<usize>) -> Result<()> {
        for row in rows {
            let truth = batch.truth.iter().map(|column| show(column, row, Field::Truth));
            let preds = (0..).zip(&batch.preds).map(|(i, pred)| show(pred, row, Field::Pred(i)));
            seen.push(truth.chain(preds).collect::<Result<Vec<_>>>()?.join(" "));
        }
        Ok(())
    }

    fn finish(&self, _: &Runtime, seen: Vec<Vec<String>>) -> Result<Self> {
        let mut rows = seen.concat();
        rows.sort();
        Ok(Self { rows, ..self.clone() })
    }

    fn for_columns(&self, origins: &[Origin]) -> Result<Self> {
        Ok(Self { systems: Origin::system_names(origins), ..self.clone() })
    }
}

struct File<'a>(String, &'a str);

impl Shard for File<'_> {
    fn name(&self) -> &str {
        &self.0
    }

    fn open(&self, options: &Options, runtime: &Runtime) -> Result<Source> {
        io::open(&self.0, Box::new(Cursor::new(self.1.to_owned())), options, runtime)
    }
}

/// The files are called `f0`, `f1` and so on. The first holds the truth if there are several.
fn count<T: Task>(task: &T, texts: &[&str], request: &Request, chunk: usize) -> Result<T> {
    let files = Vec::from_iter((0..).zip(texts).map(|(i, text)| File(format!("f{i}"), text)));
    let mut predictions = Vec::from_iter(files.iter().map(|file| vec![file as &dyn Shard]));
    let truth =
        (task.reading().schema().truth.is_some() && texts.len() > 1).then(|| predictions.remove(0));
    let sizes = ChunkSizes { chunk, ..ChunkSizes::default() };
    let options = Options { names: request.names(), sizes, ..Options::default() };
    let (runtime, files) =
        (Runtime::new(2, Backend::best()), Files { predictions, truth, options, listing: None });
    Ok(ingest::count_files(&runtime, task, &files, request)?.state)
}

/// The rows, or the error. Neither may depend on where the batches end.
fn read(task: &Collect, texts: &[&str], request: &Request) -> String {
    let [small, large] = [8, 1 << 16].map(|chunk| match count(task, texts, request, chunk) {
        Ok(state) => state.rows.join("; "),
        Err(error) => error.to_string(),
    });
    assert_eq!(small, large);
    large
}

fn kept(value: &str) -> Request {
    let condition = Condition { column: name("split"), values: vec![Label::text(value)] };
    Request { conditions: vec![condition], ..Request::default() }
}

fn name(name: &str) -> ColumnRef {
    ColumnRef::Name(name.into())
}

#[test]
fn a_task_without_a_truth_reads_one_column() {
    let (task, unaided) = (task(None, Shape::Number), Request::default());
    assert_eq!(read(&task, &["1\n2\n"], &unaided), "1; 2");
    assert_eq!(read(&task, &["loss,other\n1,7\n2,8\n"], &unaided), "1; 2");
    assert!(read(&task, &["id,a,b\n1,7,1\n2,8,1\n"], &unaided).contains("name it with value="));
    let with_truth = Request { truth: Some(name("loss")), ..unaided };
    assert!(read(&task, &["loss\n1\n"], &with_truth).contains("reads no truth"));
}

#[test]
fn without_a_truth_the_first_table_leads_and_a_missing_partner_is_missing() {
    let files = ["id,loss\na,1\nb,2\nc,3\n", "id,loss\nc,30\na,10\n"];
    assert_eq!(read(&task(None, Shape::Number), &files, &Request::default()), "1 10; 2 -; 3 30");
}

#[test]
fn a_matrix_is_read_from_each_form() {
    let task = task(Some(Shape::Label), Shape::Matrix);
    let json = "{\"label\": 0, \"pred\": [0.5, 0.25]}\n{\"label\": 1, \"pred\": null}\n";
    let whole = "{\"label\": 0, \"pred\": [1, 0]}\n{\"label\": 1, \"pred\": [0, 1]}\n";
    for (text, rows) in [
        (json, "0 [0.5, 0.25]; 1 -"),
        (whole, "0 [1.0, 0.0]; 1 [0.0, 1.0]"),
        ("label,pred\n1,\n0,\"[0.5, 0.25]\"\n", "0 [0.5, 0.25]; 1 -"),
        ("label,pred\n0,0.5\n1,0.25\n", "0 [0.5]; 1 [0.25]"),
    ] {
        assert_eq!(read(&task, &[text], &Request::default()), rows);
    }
    let starred = Request { preds: vec![name("p_*")], ..Request::default() };
    assert_eq!(read(&task, &["label,p_a,p_b\na,0.5,0.25\n"], &starred), "a ab[0.5, 0.25]");
}

#[test]
fn a_column_for_each_class_is_found_unaided() {
    let (scores, unaided) = (task(Some(Shape::Label), Shape::Matrix), Request::default());
    let predicted = "label,prediction,probability,p_a,p_b\na,a,0.75,0.75,0.25\n";
    for files in [
        &[predicted][..],
        &["kind,p_a,p_b\na,0.75,0.25\n"],
        &["label\na\n", predicted],
        &["id,label\n1,a\n", "id,p_a,p_b\n1,0.75,0.25\n"],
    ] {
        assert_eq!(read(&scores, files, &unaided), "a ab[0.75, 0.25]");
    }
    let marked = "kind,p_gold,p_tin\ntin,0.75,0.25\n";
    assert_eq!(read(&scores, &[marked], &unaided), "tin goldtin[0.75, 0.25]");
    assert_eq!(read(&scores, &["label,pred,p_value\na,0.5,0.25\n"], &unaided), "a [0.5]");
    let named = Request { preds: vec![name("probability")], ..Request::default() };
    assert_eq!(read(&scores, &[predicted], &named), "a [0.75]");
    assert_eq!(read(&task(Some(Shape::Label), Shape::Label), &[predicted], &unaided), "a a");
}

#[test]
fn a_matrix_passes_through_a_selection_and_a_join() {
    let truth = "id,label\n1,a\n2,b\n3,c\n";
    let scores = r#"{"id": 3, "split": "test", "pred": null}
{"id": 1, "split": "dev", "pred": [0.0, 0.0]}
{"id": 1, "split": "test", "pred": [0.5, 0.25]}"#;
    let task = task(Some(Shape::Label), Shape::Matrix);
    assert_eq!(read(&task, &[truth, scores], &kept("test")), "a [0.5, 0.25]; b -; c -");
    let starred = Request { preds: vec![name("p_*")], ..Request::default() };
    let rows = read(&task, &[truth, "id,p_b,p_a\n2,1,0.5\n1,0.25,0\n"], &starred);
    assert_eq!(rows, "a ba[0.25, 0.0]; b ba[1.0, 0.5]; c -");
}

#[test]
fn held_scores_keep_their_float_width() {
    let (simd, narrow) = (Backend::best(), [0.7_f32, 0.1, 0.2, 0.3]);
    let numbers = || Numbers::from_slice(&narrow, Dtype::F32);
    let copy = |matrix| MatrixBuffer::copy(&matrix, std::iter::once(0..2), simd);
    let mut held = MatrixBuffer::default();
    held.pad_to(3).unwrap();
    held.scatter(&mut copy(Matrix::new(numbers(), 2)), &[2, 0], simd).unwrap();
    let values = held.matrix(2..3, &[]).values;
    assert_eq!((values.dtype, values.as_slice::<f32>()), (Dtype::F32, Some(&narrow[..2])));

    held.append(copy(Matrix::new(Numbers::from_slice(&[0.1; 4], Dtype::F64), 2)), simd).unwrap();
    let expected = [f64::from(narrow[0]), f64::from(narrow[1]), 0.1, 0.1];
    assert_eq!(held.matrix(2..4, &[]).values.as_slice(), Some(&expected[..]));
    assert!(held.append(copy(Matrix::new(numbers(), 1)), simd).is_err());

    let (selected, mut buffers) = (Box::new(Column::Numbers(numbers())), ShapeBuffers::default());
    let column = Column::Selected { values: selected, rows: &[0, 3] };
    let Ok(Column::Matrix(matrix)) = column.into_shape(Shape::Matrix, None, &mut buffers, simd)
    else {
        panic!("numbers make a matrix")
    };
    assert_eq!(matrix.values.as_slice(), Some(&[0.7_f32, 0.3][..]));
}

const TAGS: &str = r#"{"id": 4, "split": "test", "pred": []}
{"id": 2, "split": "dev", "pred": ["x", "y"]}
{"id": 3, "split": "test", "pred": null}
{"id": 2, "split": "test", "pred": "b"}
{"id": 1, "split": "test", "pred": ["a", 7, "b"]}"#;

#[test]
fn lists_pass_through_a_selection_and_a_join() {
    assert_eq!(read(&task(None, Shape::List), &[TAGS], &kept("test")), "(); (a 7 b); (b); -");
    let truth = r#"[{"id": 1, "label": [1]}, {"id": 2, "label": [2, 2]}, {"id": 3, "label": [3]},
        {"id": 4, "label": [4]}, {"id": 5, "label": [5]}]"#;
    let rows = read(&task(Some(Shape::List), Shape::List), &[truth, TAGS], &kept("test"));
    assert_eq!(rows, "(1) (a 7 b); (2 2) (b); (3) -; (4) (); (5) -");
}

#[test]
fn lists_of_lists_pass_through_a_join() {
    let spans =
        "{\"id\": 2, \"pred\": []}\n{\"id\": 1, \"pred\": [[0, 2, \"PER\"], [3, 4, \"LOC\"]]}";
    let task = task(Some(Shape::Label), Shape::List);
    let rows = read(&task, &["id,label\n1,a\n2,b\n", spans], &Request::default());
    assert_eq!(rows, "a ((0 2 PER) (3 4 LOC)); b ()");
}

#[test]
fn long_tables_of_lists_stay_in_step() {
    let rows = 300_000;
    let truth = String::from_iter((0..rows).map(|row| format!("{}\n", row % 7)));
    let lists = String::from_iter((0..rows).map(|row| format!("{:?}\n", vec![row % 7; row % 3])));
    let task = task(Some(Shape::Label), Shape::List);
    let found = count(&task, &[&truth, &lists], &Request::default(), 1 << 12).unwrap().rows;
    let written =
        |row: usize| format!("{} ({})", row % 7, vec![(row % 7).to_string(); row % 3].join(" "));
    let mut expected = Vec::from_iter((0..rows).map(written));
    expected.sort();
    assert!(found == expected);
}

const FASTTEXT: &str = "__label__a some text\n__label__b\t__label__c more text\n";

#[test]
fn fasttext_lines_may_have_several_labels() {
    let (task, predicted) =
        (task(Some(Shape::List), Shape::List), "__label__a __label__c\n__label__b\n");
    assert_eq!(read(&task, &[FASTTEXT, predicted], &Request::default()), "(a) (a c); (b c) (b)");
}

#[test]
fn a_column_of_another_shape_is_refused_at_its_line() {
    let mixed = "{\"loss\": 1}\n{\"loss\": null}\n{\"loss\": [1]}\n";
    let message = read(&task(None, Shape::Number), &[mixed], &Request::default());
    assert!(message.starts_with("f0, line 3, column 'loss': there is a list"), "{message}");
    let objects = "{\"id\": 2, \"pred\": [1]}\n{\"id\": 1, \"pred\": [2, {}]}\n";
    let task = task(Some(Shape::Label), Shape::List);
    let message = read(&task, &["id,label\n1,a\n2,b\n", objects], &Request::default());
    assert!(message.starts_with("f1, line 2, column 'pred'"), "{message}");
}

#[test]
fn the_labels_task_refuses_lists_and_its_remedy_works() {
    let state =
        LabelState::new(LabelSpec::new(Resolver::new(Rules::default(), true).unwrap().into()));
    let refusal = |texts: &[&str]| {
        count(&state, texts, &Request::default(), 1 << 16).err().unwrap().to_string()
    };
    let first_item = Request { preds: vec![name("pred.0")], ..Request::default() };
    for (label, list) in [("0", "[0, 1]"), ("\"x\"", "[\"x\", \"y\"]"), ("1", "[1]")] {
        let text = format!("{{\"label\": {label}, \"pred\": {list}}}\n").repeat(2);
        let message = refusal(&[&text]);
        assert!(message.starts_with("f0, line 1, column 'pred'"), "{message}");
        assert!(message.contains("multilabel") && message.contains("'pred.0'"), "{message}");
        assert_eq!(count(&state, &[&text], &first_item, 1 << 16).unwrap().rows(), 2);
    }
    let message = refusal(&[FASTTEXT, "a\nb\n"]);
    assert!(message.starts_with("f0, line 2") && message.contains("multilabel"), "{message}");
}

#[test]
fn arrays_are_shared_among_threads_and_must_line_up() {
    let (runtime, task) = (Runtime::new(3, Backend::best()), task(None, Shape::Number));
    let values = Vec::from_iter(1_000_000..1_600_000_i64);
    let column = |len: usize| Column::Numbers(Numbers::from_slice(&values[..len], Dtype::I64));
    let mut batch = Batch { preds: vec![column(values.len())], ..Batch::default() };
    let found = ingest::count_arrays(&runtime, &task, &batch).unwrap().rows;
    assert!(found.into_iter().eq(values.iter().map(i64::to_string)));
    batch.weight = Some(column(1));
    assert!(ingest::count_arrays(&runtime, &task, &batch).is_err());
}
