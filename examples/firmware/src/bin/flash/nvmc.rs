//! The nRF51's flash controller, which QEMU's micro:bit emulates. On hardware, use your HAL's.

use embedded_storage_async::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// The part that `memory.x` keeps free.
const BASE: usize = 0x7_c000;
pub const SECTORS: usize = 4;
/// Four pages are erased as one, so that several snapshots fit between two erasures.
pub const SECTOR_BYTES: usize = 4 * PAGE_BYTES;
const PAGE_BYTES: usize = 1024;

const READY: *const u32 = 0x4001_e400 as _;
const CONFIG: *mut u32 = 0x4001_e504 as _;
const ERASE_PAGE: *mut u32 = 0x4001_e508 as _;
const READ_ONLY: u32 = 0;
const WRITE: u32 = 1;
const ERASE: u32 = 2;

#[derive(Default)]
pub struct Nvmc {
    pub erasures: [u32; SECTORS],
    /// How many of the next reads are made to fail.
    pub failing_reads: u32,
}

impl Nvmc {
    /// A real part comes erased, but the emulator's comes full of zeros. No store looks like that.
    pub async fn erase_if_never_used(&mut self) {
        let (size, mut word) = (self.capacity() as u32, [0; 4]);
        for offset in (0..size).step_by(word.len()) {
            if self.read(offset, &mut word).await.is_err() || word != [0; 4] {
                return;
            }
        }
        self.erase(0, size).await.expect("the range is in flash");
    }
}

fn address(offset: u32, length: usize) -> Result<usize, NorFlashErrorKind> {
    let fits = (offset as usize).saturating_add(length) <= SECTORS * SECTOR_BYTES;
    fits.then(|| BASE + offset as usize)
        .ok_or(NorFlashErrorKind::OutOfBounds)
}

/// # Safety
/// The write must change no flash but the part that is kept free.
unsafe fn program(mode: u32, place: *mut u32, word: u32) {
    unsafe {
        CONFIG.write_volatile(mode);
        place.write_volatile(word);
        while READY.read_volatile() == 0 {}
        CONFIG.write_volatile(READ_ONLY);
    }
}

impl ErrorType for Nvmc {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Nvmc {
    const READ_SIZE: usize = 1;

    async fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        if let Some(left) = self.failing_reads.checked_sub(1) {
            self.failing_reads = left;
            return Err(NorFlashErrorKind::Other);
        }
        for (address, byte) in (address(offset, bytes.len())?..).zip(bytes) {
            // SAFETY: the address is in flash.
            *byte = unsafe { (address as *const u8).read_volatile() };
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        SECTORS * SECTOR_BYTES
    }
}

impl NorFlash for Nvmc {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = SECTOR_BYTES;

    async fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        for sector in (from..to).step_by(SECTOR_BYTES) {
            let start = address(sector, SECTOR_BYTES)?;
            for page in (start..start + SECTOR_BYTES).step_by(PAGE_BYTES) {
                // SAFETY: `address` has checked the sector.
                unsafe { program(ERASE, ERASE_PAGE, page as u32) };
            }
            self.erasures[sector as usize / SECTOR_BYTES] += 1;
        }
        Ok(())
    }

    async fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        let ((words, []), 0) = (bytes.as_chunks(), offset % 4) else {
            return Err(NorFlashErrorKind::NotAligned);
        };
        for (address, word) in (address(offset, bytes.len())?..).step_by(4).zip(words) {
            // SAFETY: `address` has checked the range.
            unsafe { program(WRITE, address as *mut u32, u32::from_le_bytes(*word)) };
        }
        Ok(())
    }
}
