//! Gathers a kustomization's resources, and applies its patches.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use loadline_evidence::{Origin, Quote, read::Source};
use loadline_yaml::{Lines, Node, Repeat, limits};

use super::{
    Overlay,
    bundle::{self, Bundle},
    file_in, patch, resolve,
    transform::{self, Object, Target},
};
use crate::{
    File, Files, Problem, Reason, Skip,
    environment::{Environment, Extent},
    intake::{self, Intake},
};

/// Limits on one build, since each kustomization may include the next many times over.
const MOST_KUSTOMIZATIONS: usize = 10_000;
const MOST_DEPTH: usize = 64;

/// One kustomization's objects.
#[derive(Debug)]
pub(super) struct Build {
    pub overlay: Overlay,
    pub intake: Intake,
    /// The files that went into it.
    pub used: Vec<PathBuf>,
}

struct Builder<'a> {
    files: &'a Files,
    build: Build,
    /// The kustomizations that are being built, outermost first.
    enclosing: Vec<PathBuf>,
    entered: usize,
}

pub(super) fn build(root: &Path, files: &Files) -> Option<Build> {
    let name = files.fetch(root)?.name.clone();
    let overlay = Overlay {
        name,
        bundle: Bundle::default(),
        is_asked: false,
        is_approximate: false,
        patched: vec![],
        renamed: Default::default(),
    };
    let build = Build { overlay, intake: Intake::default(), used: Vec::new() };
    let mut builder = Builder { files, build, enclosing: Vec::new(), entered: 0 };
    let mut objects = Vec::new();
    builder.kustomization(root, &mut objects);

    let Build { mut overlay, mut intake, used } = builder.build;
    let text = std::mem::take(&mut overlay.bundle.text);
    let lines = Lines::new(&text);
    let source = Source::text(bundle::NAME, &text, &lines);
    for object in &objects {
        let known = intake.reader.evidence.autoscalers.len();
        intake.add(&object.node, &source, false);
        if let Some(hpa) = intake.reader.evidence.autoscalers.get_mut(known) {
            let missed = object.missed_patches.iter().map(|target| (Origin::MISSED_PATCH.into(), target.clone()));
            hpa.meta.origin.fields.extend(missed);
        }
        overlay.renamed.extend(object.former_identities());
    }
    let skips = intake.skipped.iter_mut().map(|skip| (&mut skip.source, &mut skip.line));
    for (source, line) in
        skips.chain(intake.problems.iter_mut().map(|problem| (&mut problem.source, &mut problem.line)))
    {
        if let Some((file, own, _)) = line.filter(|_| &**source == bundle::NAME).and_then(|l| overlay.bundle.place(l)) {
            (*source, *line) = (file.clone(), Some(own));
        }
    }
    Some(Build { overlay, intake, used })
}

impl Build {
    pub fn environment(self) -> Environment {
        let extent = if self.intake.is_open { Extent::Open } else { Extent::Part };
        Environment { evidence: self.intake.reader.finish(), extent, overlay: Some(self.overlay) }
    }
}

impl Builder<'_> {
    /// Adds a kustomization's resources to `objects`, and transforms them all.
    fn kustomization(&mut self, path: &Path, objects: &mut Vec<Object>) {
        let Some(file) = self.files.fetch(path) else { return self.build.intake.is_open = true };
        self.entered += 1;
        let is_too_much = self.entered > MOST_KUSTOMIZATIONS
            || self.enclosing.len() >= MOST_DEPTH
            || self.build.overlay.bundle.text.len() > limits::INPUT_BYTES;
        if is_too_much || self.enclosing.iter().any(|outer| outer == path) {
            let limit = format!(
                "the build is past the limit of {MOST_KUSTOMIZATIONS} kustomizations, {MOST_DEPTH} levels or 256 MiB"
            );
            let why = if is_too_much { limit.as_str() } else { "its resources include one another" };
            self.build.intake.is_open = true;
            return self.build.intake.problems.push(Problem::of_file(&self.build.overlay.name, why));
        }
        // A base that was asked about is judged by its own files, whichever overlays it goes into.
        self.build.overlay.is_asked |= self.enclosing.is_empty() && self.files.at(path).is_some();
        let start = self.build.overlay.bundle.text.len();
        let Some(node) = self.documents(&file).0.into_iter().next() else { return };
        self.enclosing.push(path.to_owned());
        for entry in node.list("resources").iter().chain(node.list("bases")) {
            objects.extend(self.resource(resolve(path, entry)));
        }
        for entry in node.list("components") {
            match resolve(path, entry).and_then(|folder| file_in(&folder)) {
                Some(component) => self.kustomization(&component, objects),
                None => self.build.overlay.is_approximate = true,
            }
        }
        self.enclosing.pop();

        let holder = Holder { file: &file, node: &node, start, lines: Lines::new(&file.text.content) };
        for entry in node.list("patchesStrategicMerge").iter().chain(node.list("patches")) {
            self.patch(&holder, entry, objects);
        }
        transform::rename(&node, objects);
        node.list("patchesJson6902").iter().for_each(|entry| self.patch(&holder, entry, objects));
        self.build.overlay.patched.extend(transform::set_replicas(&node, objects));
        self.build.intake.is_open |= ["helmCharts", "generators"].iter().any(|key| !node.list(key).is_empty());
        self.build.overlay.is_approximate |= transform::has_other_steps(&node);
    }

    fn resource(&mut self, path: Option<PathBuf>) -> Vec<Object> {
        let mut objects = Vec::new();
        if let Some(inner) = path.as_deref().and_then(file_in).and_then(|inner| inner.canonicalize().ok()) {
            self.kustomization(&inner, &mut objects);
        } else if let Some(file) = path.and_then(|path| self.files.fetch(&path)) {
            let (documents, repeats) = self.documents(&file);
            objects.extend(documents.iter().flat_map(intake::objects).cloned().map(Object::new));
            self.build.intake.problems.extend(repeats.first().map(|repeat| refusal(&file, repeat)));
        } else {
            self.build.intake.is_open = true;
            self.skip_step();
        }
        objects
    }

    fn skip_step(&mut self) {
        let source = self.build.overlay.name.clone();
        self.build.intake.skipped.push(Skip { source, line: None, reason: Reason::KustomizeStep });
    }

    fn documents(&mut self, file: &File) -> (Vec<Node>, Vec<Repeat>) {
        self.build.used.push(file.path.clone());
        self.parse(&file.name, &file.text.content, None)
    }

    fn parse(&mut self, name: &Arc<str>, text: &str, inline_after: Option<u32>) -> (Vec<Node>, Vec<Repeat>) {
        let (mut nodes, mut repeats, mut intake) = (Vec::new(), Vec::new(), Intake::default());
        let reader = loadline_yaml::Reader::new(text);
        for document in loadline_yaml::split(text) {
            match reader.parse_with_repeats(document) {
                Ok((node, own)) => {
                    nodes.extend((!node.is_null()).then_some(node));
                    repeats.extend(own);
                }
                Err(mut error) => {
                    error.line = error.line.saturating_add(inline_after.unwrap_or(0));
                    intake.refuse(name, text, &error, true);
                }
            }
        }
        self.build.overlay.is_approximate |= intake.is_open;
        self.build.intake.append(intake);
        self.build.overlay.bundle.add(name, text, &mut nodes, inline_after);
        (nodes, repeats)
    }

    /// Applies one entry of a list of patches: a path, a text, or a map with either and perhaps a target.
    fn patch(&mut self, holder: &Holder<'_>, entry: &Node, objects: &mut Vec<Object>) {
        let written = entry.get("patch").or(entry.get("path")).unwrap_or(entry);
        let file = resolve(&holder.file.path, written).and_then(|path| self.files.fetch(&path));
        let (name, patches) = match (file, written.as_str().filter(|text| text.contains(':'))) {
            (Some(file), _) => {
                self.build.overlay.is_asked |= self.files.at(&file.path).is_some();
                (file.name.clone(), self.documents(&file).0)
            }
            (None, Some(text)) => {
                (holder.file.name.clone(), self.parse(&holder.file.name, text, Some(holder.lines_before(written))).0)
            }
            (None, None) => {
                self.build.overlay.is_approximate = true;
                return self.skip_step();
            }
        };
        for patch in &patches {
            let target = entry.get("target").map_or_else(|| Target::named_by(patch), Target::selected_by);
            let (mut is_used, mut has_failed) = (false, false);
            objects.retain_mut(|object| {
                if !target.matches(object) {
                    return true;
                }
                is_used = true;
                let outcome = patch::apply(&mut object.node, patch);
                has_failed |= outcome.is_none();
                self.build.overlay.patched.push(object.node.span.start);
                outcome != Some(patch::Outcome::Deleted)
            });
            if has_failed {
                self.build.overlay.is_approximate = true;
                self.skip_step();
            }
            if let Some(missed) = objects.iter().find(|object| !is_used && target.matches_but_for_version(object)) {
                self.miss(&name, patch, &missed.node, entry.get("target").is_some());
            } else if !is_used && !self.build.intake.is_open {
                for missed in objects.iter_mut().filter(|object| target.matches_before_conversion(object)) {
                    match entry.at(&["target", "kind"]) {
                        Some(_) if holder.repeats_for(entry, missed) => {}
                        Some(kind) => missed.missed_patches.push(holder.quote_kind(kind)),
                        None => self.miss(&name, patch, &missed.node, false),
                    }
                }
            }
            self.build.intake.skipped.extend((!is_used).then(|| Skip {
                source: name.clone(),
                line: None,
                reason: Reason::Patch,
            }));
        }
    }

    /// Tells of a patch that asks for another API version or kind than its object has. Kustomize fails on it, unless
    /// its entry `has_target`.
    fn miss(&mut self, name: &Arc<str>, patch: &Node, object: &Node, has_target: bool) {
        let [version, kind] = ["apiVersion", "kind"].map(|key| object.str(key).unwrap_or_default());
        let fault = match patch.str("kind").filter(|own| !has_target && *own != kind) {
            Some(own) => format!("is for the kind {own}, while its object's is {kind} of {version}"),
            None => format!("asks for another API version than the {version} of its {kind}"),
        };
        let Build { overlay, intake, .. } = &mut self.build;
        overlay.is_approximate |= !has_target;
        if has_target {
            return intake.notes.push(format!("{name}: a patch does nothing, as its `target` {fault}"));
        }
        let line = overlay.bundle.line_of(patch);
        intake
            .problems
            .push(Problem { line, ..Problem::of_file(name, format!("Kustomize refuses this patch, which {fault}")) });
    }
}

/// Unlike kubectl, Kustomize does not take a resource that has a key twice.
fn refusal(file: &File, repeat: &Repeat) -> Problem {
    let (line, column) = Lines::new(&file.text.content).position(&file.text.content, repeat.kept.start);
    let problem = Problem::of_file(&file.name, "Kustomize refuses a key that is set twice");
    Problem { line: Some(line), column: Some(column), ..problem }
}

/// The kustomization that lists a patch.
struct Holder<'a> {
    file: &'a File,
    node: &'a Node,
    /// Where its text starts in the bundle.
    start: usize,
    lines: Lines,
}

impl Holder<'_> {
    /// Whether it lists an entry's patch again with a target that selects the object, so as to suit either kind.
    fn repeats_for(&self, entry: &Node, object: &Object) -> bool {
        let is_same = |other: &&Node| ["patch", "path"].iter().all(|key| other.get(key) == entry.get(key));
        let entries = self.node.list("patches").iter().chain(self.node.list("patchesJson6902"));
        entries
            .filter(is_same)
            .filter_map(|other| other.get("target"))
            .any(|it| Target::selected_by(it).matches(object))
    }

    fn quote_kind(&self, kind: &Node) -> Quote {
        let line = self.lines.position(&self.file.text.content, self.offset(kind)).0;
        let text = format!("kind: {}", kind.as_str().unwrap_or_default());
        Quote { source: self.file.name.clone(), line: Some(line), text, ..Quote::default() }
    }

    /// Where a node starts in its own text.
    fn offset(&self, node: &Node) -> u32 {
        node.span.start.saturating_sub(u32::try_from(self.start).unwrap_or(u32::MAX))
    }

    /// How many lines come before the content of a string.
    fn lines_before(&self, string: &Node) -> u32 {
        let text = &self.file.text.content;
        let offset = self.offset(string);
        let has_header = text.get(offset as usize..).is_some_and(|rest| rest.starts_with(['|', '>']));
        self.lines.position(text, offset).0.saturating_sub(u32::from(!has_header))
    }
}
