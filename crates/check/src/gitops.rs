//! Flux and Argo CD may patch a folder after building it. That is not followed, so it is allowed for.

use std::path::{Path, PathBuf};

use loadline_yaml::Node;

use crate::{HashSet, environment::Environment};

/// A patch that names none of these, and no pattern, has no bearing on autoscaling.
const KINDS: [&str; 8] = ["Autoscaler", "Deployment", "StatefulSet", "Rollout", "Replica", "Scaled", "LimitRange", "*"];

/// The folders that an object patches, from the root of their repository.
pub(crate) fn patched_folders(kind: &str, object: &Node) -> Vec<PathBuf> {
    let Some(spec) = object.get("spec").filter(|_| ["Kustomization", "Application"].contains(&kind)) else {
        return Vec::new();
    };
    let of_argo = spec.get("source").into_iter().chain(spec.list("sources"));
    let sources = of_argo.filter_map(|source| Some((source, source.get("kustomize")?))).chain([(spec, spec)]);
    let may_matter = |patch: &Node| {
        let named = patch.get("target").map_or(patch.str("patch"), |target| target.str("kind"));
        named.is_none_or(|named| KINDS.iter().any(|kind| named.contains(kind)))
    };
    let patched = sources
        .filter(|(_, steps)| !steps.list("components").is_empty() || steps.list("patches").iter().any(may_matter));
    let steps = |path: &str| Path::new(path).iter().filter(|step| *step != "." && *step != "/").collect();
    patched.map(|(source, _)| steps(source.str("path").unwrap_or_default())).collect()
}

/// Marks what is at or under such a folder.
pub(crate) fn mark_patched(environments: &mut [Environment]) {
    let patched: HashSet<PathBuf> = environments.iter().flat_map(|it| &it.patched_folders).cloned().collect();
    if patched.is_empty() {
        return;
    }
    let is_patched = |folder: &PathBuf| {
        // Outside a repository, any folder above may be its root.
        let root = folder.ancestors().find(|above| above.join(".git").exists());
        let roots = folder.ancestors().filter(|above| root.is_none_or(|root| root == *above));
        roots
            .filter_map(|root| folder.strip_prefix(root).ok())
            .flat_map(Path::ancestors)
            .any(|path| patched.contains(path))
    };
    for environment in environments {
        environment.is_patched_later = is_patched(&environment.folder);
        if let Some(overlay) = &mut environment.overlay {
            overlay.has_unseen_patches |= overlay.folders.iter().any(is_patched);
        }
    }
}
