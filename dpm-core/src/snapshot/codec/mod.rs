//! A serde format of fixed widths.
//!
//! Numbers are little-endian, a variant or an option takes one byte before its content, a length
//! takes four, and structs and arrays add nothing. Unlike a format with variable-length integers,
//! it has no index that the optimiser must prove safe, and its size follows from `size_of`.

mod decode;
mod encode;
mod error;

pub use decode::Decoder;
pub use encode::encode;

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use serde::{Deserialize, Serialize};
    use std::{vec, vec::Vec};

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Unit,
        Newtype(i16),
        Tuple(bool, Option<u8>),
        Struct {
            #[serde(with = "crate::snapshot::array")]
            weights: [f32; 2],
        },
    }

    #[test]
    fn each_shape_has_its_stated_bytes_and_needs_them_all() {
        let weights = [1.0, -2.0];
        for (shape, expected) in [
            (Shape::Unit, vec![0]),
            (Shape::Newtype(-2), vec![1, 0xfe, 0xff]),
            (Shape::Tuple(true, None), vec![2, 1, 0]),
            (Shape::Tuple(false, Some(7)), vec![2, 0, 1, 7]),
            (
                Shape::Struct { weights },
                vec![3, 0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0],
            ),
        ] {
            let mut bytes = Vec::new();
            encode(&shape, &mut |more| bytes.extend(more));
            assert_eq!(bytes, expected);
            assert_eq!(Shape::deserialize(&mut Decoder(&bytes)).unwrap(), shape);
            assert!(Shape::deserialize(&mut Decoder(&bytes[..bytes.len() - 1])).is_err());
        }
    }

    #[test]
    fn tags_out_of_range_are_refused() {
        for bytes in [[4, 0, 0, 0], [2, 2, 0, 0], [2, 0, 2, 0]] {
            assert!(Shape::deserialize(&mut Decoder(&bytes)).is_err());
        }
    }
}
