//! [`Random`] as a generator for the `rand` crate. Each version of that has its feature.

use crate::Random;

impl Random {
    fn high_bits(&mut self) -> u32 {
        (self.u64() >> 32) as u32
    }

    fn draw_bytes(&mut self, bytes: &mut [u8]) {
        for chunk in bytes.chunks_mut(8) {
            chunk.copy_from_slice(&self.u64().to_le_bytes()[..chunk.len()]);
        }
    }
}

#[cfg(feature = "rand-09")]
impl rand_core_09::RngCore for Random {
    fn next_u32(&mut self) -> u32 {
        self.high_bits()
    }

    fn next_u64(&mut self) -> u64 {
        self.u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.draw_bytes(bytes);
    }
}

#[cfg(feature = "rand-010")]
impl rand_core_010::TryRng for Random {
    type Error = std::convert::Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Ok(self.high_bits())
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        Ok(self.u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.draw_bytes(bytes);
        Ok(())
    }
}
