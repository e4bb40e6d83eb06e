//! From values to bytes.

use super::error::Unfit;
use serde::ser::{self, Impossible, Serialize, Serializer};

type Done = Result<(), Unfit>;
type Name = &'static str;

/// Passes the bytes of `value` to `sink`. One that is not plain data is cut short, so that reading
/// it fails.
pub fn encode(value: &(impl Serialize + ?Sized), sink: &mut dyn FnMut(&[u8])) {
    let _ = value.serialize(&mut Encoder(sink));
}

/// One type for every sink, so that firmware holds one copy of each serialiser.
struct Encoder<'a>(&'a mut dyn FnMut(&[u8]));

impl Encoder<'_> {
    fn variant(&mut self, index: u32) -> Result<&mut Self, Unfit> {
        self.serialize_u8(index.try_into().map_err(|_| Unfit)?)?;
        Ok(self)
    }

    fn length(&mut self, length: usize) -> Result<&mut Self, Unfit> {
        self.serialize_u32(length.try_into().map_err(|_| Unfit)?)?;
        Ok(self)
    }
}

macro_rules! numbers {
    ($($method:ident: $number:ty),*) => {$(
        fn $method(self, value: $number) -> Done {
            self.0(&value.to_le_bytes());
            Ok(())
        }
    )*};
}

impl Serializer for &mut Encoder<'_> {
    type Ok = ();
    type Error = Unfit;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Impossible<(), Unfit>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    numbers! {
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u128: u128, serialize_i128: i128, serialize_f32: f32, serialize_f64: f64
    }

    fn serialize_bool(self, value: bool) -> Done {
        self.serialize_u8(value.into())
    }

    fn serialize_char(self, value: char) -> Done {
        self.serialize_u32(value.into())
    }

    fn serialize_str(self, value: &str) -> Done {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Done {
        self.length(value.len())?.0(value);
        Ok(())
    }

    fn serialize_none(self) -> Done {
        self.serialize_bool(false)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self.variant(1)?)
    }

    fn serialize_unit(self) -> Done {
        Ok(())
    }

    fn serialize_unit_struct(self, _: Name) -> Done {
        Ok(())
    }

    fn serialize_unit_variant(self, _: Name, index: u32, _: Name) -> Done {
        self.variant(index).map(drop)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        index: u32,
        _: Name,
        value: &T,
    ) -> Done {
        value.serialize(self.variant(index)?)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Self, Unfit> {
        self.length(length.ok_or(Unfit)?)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Unfit> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, Unfit> {
        Ok(self)
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        index: u32,
        _: Name,
        _: usize,
    ) -> Result<Self, Unfit> {
        self.variant(index)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Unfit> {
        Err(Unfit)
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Unfit> {
        Ok(self)
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        index: u32,
        _: Name,
        _: usize,
    ) -> Result<Self, Unfit> {
        self.variant(index)
    }

    fn collect_str<T: ?Sized>(self, _: &T) -> Done {
        Err(Unfit)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Each kind of compound is its members, one after another.
macro_rules! compounds {
    ($($kind:ident::$method:ident($($name:ty)?)),*) => {$(
        impl ser::$kind for &mut Encoder<'_> {
            type Ok = ();
            type Error = Unfit;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Done {
                value.serialize(&mut **self)
            }

            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(Name),
    SerializeStructVariant::serialize_field(Name)
}
