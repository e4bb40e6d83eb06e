//! Puts a power manager under any driver.
#![no_std]
