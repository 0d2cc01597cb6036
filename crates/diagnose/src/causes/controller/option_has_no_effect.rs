use loadline_engine::OptionName;
use loadline_evidence::{Case, Runner};

use crate::{Cause, Certainty, Finding, Severity, Symptom, words};

pub(super) const CAUSE: Cause = Cause {
    code: "option-has-no-effect",
    severity: Severity::Warning,
    title: "An option sits on an HPA that the stock controller runs",
    symptoms: &[Symptom::StaysLow, Symptom::StaysHigh, Symptom::Erratic],
    about: "Only `loadline control` reads `loadline.dev/` options. The stock controller ignores them, so an HPA that \
        is marked as paused or as a dry run goes on scaling. A live HPA shows who runs it; a manifest does not, so \
        `loadline check` never reports this.",
    remedy: "Turn the HPA into an Autoscaler with `loadline convert`, which `loadline control` runs beside the stock \
        controller. Or remove the annotation.",
    check,
};

fn check(case: &Case<'_>) -> Option<Finding> {
    let hpa = case.hpa;
    let keys = hpa.meta.annotations.iter().filter(|(_, value)| *value != "false").map(|(key, _)| key);
    let keys: Vec<&str> = keys.filter(|key| OptionName::of(key).is_some()).collect();
    if keys.is_empty() || !hpa.meta.is_live() || hpa.status.is_empty() {
        return None;
    }
    let (name, options) = (words::hpa(case), words::list(&keys));
    let finding = match hpa.runner() {
        Some(Runner::Loadline) => return None,
        Some(Runner::Stock) => {
            Finding::new(Certainty::Certain, format!("the stock controller runs {name}, and ignores {options}"))
                .certain_if(hpa.status_writer.is_some())
        }
        None => Finding::new(Certainty::Possible, format!("{name} has {options}, which only `loadline control` reads"))
            .at_most(Severity::Info)
            .note("`kubectl get hpa -o yaml --show-managed-fields` shows who runs it".to_owned()),
    };
    let get = words::kubectl(case.namespace(), "get -o yaml hpa", &[&hpa.meta.name]);
    Some(
        finding
            .quotes(keys.iter().take(3).map(|key| case.cite_annotation(key)))
            .fix("turn it into an Autoscaler, for `loadline control` to run; or remove the annotation")
            .command(format!("{get} | loadline convert")),
    )
}
