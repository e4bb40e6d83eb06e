//! Any bytes give a one-line error, or a board.
#![no_main]

use dpm_sim::board::{Board, MAX_PARTS};
use std::path::Path;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // A path could name any file of the machine, so only presets and devices written in place are tried.
    if data.contains(&b'\\')
        || data
            .windows(2)
            .any(|pair| matches!(pair, b"\"/" | b"'/" | b".."))
    {
        return;
    }
    match Board::read(data, "board", Path::new("seeds/board_file")) {
        Ok(board) => assert!((1..=MAX_PARTS).contains(&board.parts.len())),
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
});
