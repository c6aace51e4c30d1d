/* The micro:bit's memory, which the MPS2 board has too. */
MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
SECTIONS {
  .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .bss : { *(.bss*) *(COMMON) . = ALIGN(4); stack_limit = .; } > RAM
  .data : { *(.data*) } > RAM
  ASSERT(SIZEOF(.data) == 0, "Nothing here copies initialised data to RAM.")
}
