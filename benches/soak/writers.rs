//! Who wrote when, by the API server's audit log.

use jiff::{SignedDuration, Timestamp};
use loadline_testkit::*;

use crate::services::{CONTROLLERS, VETERAN};

/// A request that was on its way out when its process froze is sent at the thaw. No lease can prevent that.
const IN_FLIGHT: SignedDuration = SignedDuration::from_secs(1);

pub struct Verdict {
    pub summary: String,
    pub faults: Vec<String>,
}

/// Every accepted write must come from the controller that last wrote the Lease.
pub fn judge(plane: &ControlPlane, thaws: &[Timestamp]) -> Verdict {
    let by = |user| plane.requests_by(user).into_iter().map(move |request| (user, request));
    let mut writes: Vec<_> = CONTROLLERS.into_iter().flat_map(by).collect();
    writes.retain(|(_, request)| request.status < 300 && !["get", "list", "watch"].contains(&request.verb.as_str()));
    writes.sort_by_key(|(_, request)| request.received);

    let (mut holder, mut terms, mut in_flight, mut faults) = (None, 0, 0, Vec::new());
    for (user, AuditedRequest { uri, received, .. }) in writes.iter().cloned() {
        if holder == Some(user) {
            continue;
        }
        if uri.contains("/leases") {
            (holder, terms) = (Some(user), terms + 1);
        } else if user == VETERAN && thaws.iter().any(|thaw| (*thaw..*thaw + IN_FLIGHT).contains(&received)) {
            in_flight += 1;
        } else {
            faults.push(format!("{received}: {user} wrote {uri} while the Lease was held by {holder:?}"));
        }
    }
    let summary = format!("Audit: {} writes in {terms} terms, {in_flight} in flight at a freeze.", writes.len());
    Verdict { summary, faults }
}
