//! From the flags to a [`Study`].

use anyhow::ensure;
use loadline_simulate::{Remarks, Study};

use super::{load, pods, subject};
use crate::{connect, settings};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    subject: subject::Args,
    #[command(flatten)]
    load: load::Args,
    #[command(flatten)]
    pods: pods::Args,
    #[command(flatten)]
    settings: settings::Args,
    #[command(flatten)]
    connection: connect::Args,
}

impl Args {
    pub fn prepare(&self) -> anyhow::Result<Study> {
        let from_stdin = self.subject.filename.iter().chain(&self.load.load).filter(|path| *path == "-");
        ensure!(from_stdin.count() <= 1, "only one of -f and --load can read standard input");
        let mut remarks = Remarks::default();
        let subject = self.subject.find(&self.settings, &self.connection, &mut remarks)?;
        let mut profile = self.pods.profile(subject.template.clone(), subject.options.clone());
        let record = self.load.read(&subject, &mut profile, &mut remarks)?;
        let options = &subject.options;
        if record.replicas.is_some()
            && (options.own_pods_only || options.against_limits || !options.skip_containers.is_empty())
        {
            let doubt =
                "the load on record is read as if no option changed what is measured; if that matters, give --query";
            remarks.warnings.push(doubt.into());
        }
        let mut workload = profile.workload(&subject.spec, &subject.settings, &mut remarks)?;
        let since_start = |time| record.load.start().saturating_add(time);
        workload.outage = self.pods.outage.as_ref().map(|outage| since_start(outage.start)..since_start(outage.end));
        // From zero the controller would never move.
        let on_record = record.replicas.as_ref().map(|replicas| replicas.at(record.load.start()) as i32);
        let study = Study {
            is_stock: subject.is_stock,
            namespace: subject.namespace,
            name: subject.name,
            spec: subject.spec,
            settings: subject.settings,
            workload,
            initial_replicas: on_record.filter(|replicas| *replicas > 0),
            trace: record.load,
            origin: record.origin,
            recorded_replicas: record.replicas,
            price: self.pods.price,
            remarks,
        };
        Ok(study.checked()?)
    }
}
