use rekindle_api::__derive::{Describer, PackDefault, Serde, Writer};
use rekindle_api::{Error, Reflect};

struct Pointer(&'static u8);

// The host would fill a "number" with any bytes.
impl Serde for Pointer {
    fn node_in(schema: &mut Describer, _: Option<PackDefault>) -> u32 {
        schema.node::<usize>()
    }

    fn pack(&self, _: &mut Writer) {}

    fn from_bytes(_: &[u8]) -> Result<Self, Error> {
        Ok(Self(&0))
    }
}

#[derive(Reflect)]
struct Holder(#[reflect(serde)] Pointer);

fn main() {}
