/* An nRF51822 with 32 KiB of RAM, and twice its flash so that one image can hold every policy.
   The MPS2 board has memory at the same addresses, and more of it. */
MEMORY
{
  /* The last 16 KiB, from 0x7C000, are kept for snapshots. */
  FLASH : ORIGIN = 0x00000000, LENGTH = 496K
  RAM : ORIGIN = 0x20000000, LENGTH = 32K
}
