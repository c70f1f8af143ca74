//! The form that says how to read a file. Its fields are the flags of `fullbook statements import`,
//! with their help, so the two cannot drift apart.

use std::sync::LazyLock;

use clap::{ArgAction, Args};
use itertools::Itertools;
use maud::{Markup, html};

use crate::{
    banking::read::{Layout, Sample},
    console::{
        field::{Field, Filled},
        format,
        request::{StaffRequest, encode},
    },
};

const ACCOUNT: Field =
    Field::optional("account", "Bank account", "In place of the one that the file names.")
        .one_of(&[("", "As the file says")]);
const CURRENCY: Field = Field::optional("currency", "Currency", "For a file that names none.");
const AUTOMATIC: &[(&str, &str)] = &[("", "Automatic")];

struct Setting {
    name: String,
    label: String,
    hint: String,
    /// Values and their labels, if it takes only some.
    choices: Vec<(String, String)>,
    can_repeat: bool,
}

static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let command = Layout::augment_args(clap::Command::new("layout"));
    let setting = |flag: &clap::Arg| {
        let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
        let choices = flag.get_possible_values().into_iter().map(|value| {
            let (name, help) = (value.get_name(), value.get_help());
            (name.to_owned(), help.map_or(name.into(), |help| format!("{name}: {help}")))
        });
        Setting {
            name: flag.get_id().to_string(),
            label: format::words(&flag.get_id().as_str()),
            hint: format!("{}.", help.trim_end_matches(". Can be repeated")),
            choices: choices.collect(),
            can_repeat: matches!(flag.get_action(), ArgAction::Append),
        }
    };
    command.get_arguments().map(setting).collect()
});

/// What the form has set, as the query of the API's upload.
pub fn query(request: &StaffRequest) -> String {
    let currency = request.fields.get(CURRENCY.name).to_uppercase();
    let pairs = request.fields.pairs().filter(|(name, _)| *name != "accept");
    encode(pairs.map(|(name, value)| (name, if name == CURRENCY.name { &currency } else { value })))
}

/// Rewrites a reader's message for this form: `--date-order` becomes “Date order”.
pub fn with_labels(message: &str) -> String {
    let settings = SETTINGS.iter().map(|setting| (&*setting.name, &*setting.label));
    let labels = settings.chain([CURRENCY, ACCOUNT].map(|field| (field.name, field.label)));
    // `--currency` is also the start of `--currency-column`.
    let longest_first = labels.sorted_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let message = message.replace("pass it as --", "choose it as --").replace("pass --", "set --");
    let labelled = longest_first.fold(message, |message, (name, label)| {
        message.replace(&format!("--{}", name.replace('_', "-")), &format!("“{label}”"))
    });
    format!("{}.", format::sentence(labelled.trim_end_matches('.')))
}

/// Each of its settings by its label, in the form's order.
pub fn described(layout: &Layout) -> Vec<(&'static str, String)> {
    let values = layout.values().into_iter().into_group_map();
    let described = SETTINGS.iter().filter_map(|setting| {
        Some((setting.label.as_str(), values.get(&setting.name)?.join(", ")))
    });
    described.collect()
}

/// The file's first rows with what each column is taken for, and the form. The settings that
/// `concerns` names, or that are set, stand in the open.
pub fn section(
    request: &StaffRequest,
    sample: Option<&Sample>,
    read_with: Option<&Layout>,
    accounts: &[(String, String)],
    concerns: &str,
) -> Markup {
    let (open, others): (Vec<_>, Vec<_>) = SETTINGS.iter().partition(|setting| {
        concerns.contains(&format!("“{}”", setting.label))
            || !request.fields.get(&setting.name).is_empty()
    });
    let typed = |field: Field, choices: &[(String, String)]| {
        field.input(Filled { value: request.fields.get(field.name), choices, ..Filled::default() })
    };
    let settings = read_with.map(described).unwrap_or_default();
    html! {
        h2 { "How the file is read" }
        @if let Some(sample) = sample { (first_rows(sample, read_with)) }
        form.card.padded.settings action=(request.uri.path()) {
            @let others_than_columns = settings.iter().filter(|(label, _)| !label.ends_with(" column"));
            p.muted { @for (label, value) in others_than_columns { (label) ": " bdi { (value) } ". " } }
            div.fields {
                (typed(ACCOUNT, accounts))
                @if let Some(sample) = sample {
                    (typed(CURRENCY, &[]))
                    @for setting in open { (inputs(request, setting, sample)) }
                }
            }
            @if let Some(sample) = sample {
                details { summary { "All settings" } div.fields { @for setting in others { (inputs(request, setting, sample)) } } }
            }
            footer { a.button href="/console/statements" { "Choose another file" } button { "Read it this way" } }
        }
    }
}

fn inputs(request: &StaffRequest, setting: &'static Setting, sample: &Sample) -> Markup {
    let mut choices = setting.choices.clone();
    if setting.name.ends_with("_column") {
        choices.extend(sample.columns.iter().map(|column| (column.clone(), column.clone())));
        choices.push(("none".into(), "None".into()));
    }
    let field = Field::optional(&setting.name, &setting.label, &setting.hint);
    let field = if choices.is_empty() { field } else { field.one_of(AUTOMATIC) };
    let typed = request.fields.pairs().filter(|(name, _)| *name == setting.name);
    let mut values = typed.map(|(_, value)| value).collect_vec();
    if values.is_empty() || setting.can_repeat {
        values.push("");
    }
    html! { @for value in values { (field.input(Filled { value, choices: &choices, ..Filled::default() })) } }
}

fn first_rows(sample: &Sample, read_with: Option<&Layout>) -> Markup {
    let roles = read_with.map(Layout::values).unwrap_or_default();
    let roles_of = |column: &String| {
        let own = roles.iter().filter(|(_, value)| value.eq_ignore_ascii_case(column));
        own.filter_map(|(name, _)| name.strip_suffix("_column")).collect_vec()
    };
    html! {
        div.card.table.cells {
            table {
                thead { tr {
                    @for column in &sample.columns {
                        th { div { (column) } @for role in roles_of(column) { span.badge data-status="read" { (format::words(&role)) } } }
                    }
                } }
                tbody { @for row in &sample.rows { tr { @for cell in row { td { (cell) } } } } }
            }
        }
    }
}
