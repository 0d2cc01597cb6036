//! A kubelet's answers, separated by form feeds, from the parser to the figures that are served.

#![no_main]

mod metrics_api;

loadline_fuzz::target!(metrics_api::properties);
