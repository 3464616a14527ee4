//! `kubectl delete`, by the kind of object.

use super::earlier::Earlier;
use super::{names, wording};
use crate::shell::Command;
use crate::words::any_case::fits_any;
use crate::words::listed;

/// Kinds that a controller makes again, or that hold nothing.
const REPLACEABLE: &str = "po pod pods job jobs rs replicaset replicasets ev event events lease leases ep endpoints \
    endpointslice* hpa horizontalpodautoscaler* pdb csr certificaterequest* order orders challenge* cm configmap*";

const VALUED: &str = "-n --namespace --context --kubeconfig --cluster --user -s --server -l --selector -f --filename \
    -k --kustomize -o --output --field-selector --grace-period --timeout --as --token";

pub(super) fn loss(command: &Command, earlier: &Earlier) -> Option<String> {
    if !listed("kubectl oc k microk8s k3s minikube", &command.program) {
        return None;
    }
    let args = command.options(VALUED);
    let mut words = args.operands.iter().map(|word| word.text.as_str()).peekable();
    let is_bundled = words.next_if_eq(&"kubectl").is_some();
    if words.next() != Some("delete") || (command.program == "minikube" && !is_bundled) {
        return None;
    }
    let words: Vec<&str> = words.collect();
    if let Some(manifest) = args.value("-f --filename -k --kustomize") {
        let is_small = names::tokens(manifest).any(|token| fits_any("pod job debug test tmp", token));
        return (!is_small).then(|| format!("deleted the Kubernetes objects in {}", wording::shorten(manifest)));
    }
    let (kinds, objects) = words.split_first()?;
    let lasts = |kind: &str| !fits_any(REPLACEABLE, kind.split(['/', '.']).next().unwrap_or(kind));
    let any_lasts = kinds.split(',').chain(objects.iter().copied().filter(|object| object.contains('/'))).any(lasts);
    let is_own = !objects.is_empty() && objects.iter().all(|name| earlier.named(name) || names::is_scratch(name));
    (any_lasts && !is_own).then(|| format!("deleted Kubernetes {}", wording::shorten(&words.join(" "))))
}
