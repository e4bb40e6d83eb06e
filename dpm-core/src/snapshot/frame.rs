//! The envelope of a snapshot. Words are 32 bits, little-endian.
//!
//! | `dpm` | version | length of the body | three [`Fingerprints`] | body | CRC-32 of all before |

use super::{BufferTooSmall, SnapshotError};
use crc::{CRC_32_ISCSI, Crc, NoTable};

const MAGIC: [u8; 3] = *b"dpm";
pub const VERSION: u8 = 3;
const WORD: usize = 4;
pub const HEADER_BYTES: usize = 5 * WORD;
/// What a snapshot takes beyond the state in it.
pub const OVERHEAD_BYTES: usize = HEADER_BYTES + WORD;

/// A table would be faster, but costs 1 KiB of flash.
pub static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISCSI);

/// Checksums of what a snapshot depends on but does not hold.
#[derive(Clone, Copy)]
pub struct Fingerprints {
    pub device: u32,
    pub policy: u32,
    pub settings: u32,
}

/// Puts the envelope around a body that is already in place.
pub fn seal(
    buffer: &mut [u8],
    body_bytes: usize,
    prints: Fingerprints,
) -> Result<&[u8], BufferTooSmall> {
    let needed = body_bytes.saturating_add(OVERHEAD_BYTES);
    let too_small = BufferTooSmall { needed };
    let snapshot = buffer.get_mut(..needed).ok_or(too_small)?;
    let (covered, checksum) = snapshot.split_last_chunk_mut::<WORD>().ok_or(too_small)?;
    let [d, p, m] = MAGIC;
    let header = [
        u32::from_le_bytes([d, p, m, VERSION]),
        u32::try_from(body_bytes).map_err(|_| too_small)?,
        prints.device,
        prints.policy,
        prints.settings,
    ];
    for (place, word) in covered.as_chunks_mut::<WORD>().0.iter_mut().zip(header) {
        *place = word.to_le_bytes();
    }
    *checksum = CRC.checksum(covered).to_le_bytes();
    Ok(snapshot)
}

/// Checks the envelope, and returns its format and content. Bytes after its end are ignored.
pub fn open(bytes: &[u8]) -> Result<(u8, Fingerprints, &[u8]), SnapshotError> {
    let mut rest = bytes;
    let [d, p, m, version] = take_word(&mut rest)?.to_le_bytes();
    if [d, p, m] != MAGIC {
        return Err(SnapshotError::NotASnapshot);
    }
    if !(1..=VERSION).contains(&version) {
        return Err(SnapshotError::Version(version));
    }
    let body_bytes = usize::try_from(take_word(&mut rest)?).unwrap_or(usize::MAX);
    let prints = Fingerprints {
        device: take_word(&mut rest)?,
        policy: take_word(&mut rest)?,
        settings: take_word(&mut rest)?,
    };
    let (covered, mut rest) = bytes
        .split_at_checked(body_bytes.saturating_add(HEADER_BYTES))
        .ok_or(SnapshotError::Truncated)?;
    if take_word(&mut rest)? != CRC.checksum(covered) {
        return Err(SnapshotError::Corrupt);
    }
    Ok((
        version,
        prints,
        covered.get(HEADER_BYTES..).unwrap_or_default(),
    ))
}

fn take_word(bytes: &mut &[u8]) -> Result<u32, SnapshotError> {
    let (word, rest) = bytes.split_first_chunk().ok_or(SnapshotError::Truncated)?;
    *bytes = rest;
    Ok(u32::from_le_bytes(*word))
}
