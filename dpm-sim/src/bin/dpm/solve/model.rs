//! The POMDP that the arguments describe.

use super::args::Args;
use anyhow::{Context, Result};
use dpm_hmm::{Error, ModelOptions, Pomdp, Workload};
use dpm_sim::controller::read_json;
use dpm_sim::device::Description;

pub fn load(args: &Args) -> Result<Pomdp> {
    let Some(device) = &args.device else {
        let mistake = "this is a fitted workload, so it needs a device";
        return read(args, Pomdp::from_json, Workload::from_json, mistake);
    };
    let mistake = "this model has its own provider, so it takes no device";
    let workload = read(args, Workload::from_json, Pomdp::from_json, mistake)?;
    let description = device.load()?;
    let options = ModelOptions {
        hold: args.hold,
        queue: args.queue.unwrap_or_else(|| usual_queue(&description)),
        depth: args
            .sleep_state
            .as_ref()
            .map(|name| depth(name, &description))
            .transpose()?,
    };
    Pomdp::for_device(&workload, &description.device, &options).map_err(|error| match error {
        Error::TooLarge { .. } => anyhow::anyhow!(
            "the model is {error}; fit with a longer --slot or fewer --states, or give a shorter --queue"
        ),
        _ => error.into(),
    })
}

/// Reads the model file as `expected`, and reports `mistake` if it is sound as the `other` kind.
fn read<T, Other>(
    args: &Args,
    expected: fn(&str) -> Result<T, Error>,
    other: fn(&str) -> Result<Other, Error>,
    mistake: &str,
) -> Result<T> {
    let mistaken = || Error::Invalid {
        entry: "--device".into(),
        problem: mistake.into(),
    };
    let parse =
        |text: &str| expected(text).map_err(|error| other(text).map_or(error, |_| mistaken()));
    Ok(read_json(&args.model, parse)?)
}

/// The manager wakes the device once its queue is half full, so no batch is larger than that.
fn usual_queue(description: &Description) -> u8 {
    let batch = description
        .capacity
        .map_or(u32::MAX, |capacity| capacity.div_ceil(2));
    batch.min(ModelOptions::default().queue.into()) as u8
}

fn depth(name: &str, description: &Description) -> Result<u8> {
    let names = &description.state_names;
    let unknown = || {
        format!(
            "there is no sleep state {name:?}; choose from {}",
            names.join(", ")
        )
    };
    Ok(names
        .iter()
        .position(|known| known == name)
        .with_context(unknown)? as u8)
}
