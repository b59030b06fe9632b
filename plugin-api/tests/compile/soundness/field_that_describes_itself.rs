use rekindle_api::__derive::{Code, Reader, Serde, Writer};
use rekindle_api::{Error, Reflect};

struct Pointer(&'static u8);

// The host would fill a "number" with any bytes.
impl Serde for Pointer {
    const REFLECT_CODE: &'static Code = <usize as Reflect>::REFLECT_CODE;

    fn pack(&self, _: &mut Writer) {}

    fn unpack(_: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self(&0))
    }
}

#[derive(Reflect)]
struct Holder(#[reflect(serde)] Pointer);

fn main() {}
