/* The memory of an STM32F405. There is no heap: nothing defines _sbrk, so a call to malloc would not link. */

MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1024K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

ENTRY(reset)

SECTIONS {
  .vectors : { LONG(stack_top) KEEP(*(.vectors)) } > FLASH
  .model : { *(.rodata.*sensor_enc8) } > FLASH
  .samples : { *(.rodata.*kSample*) } > FLASH
  .text : { *(.text* .rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .init_array : { KEEP(*(.init_array*)) } > FLASH
  ASSERT(SIZEOF(.init_array) == 0, "reset() runs no constructors")

  /* First in RAM, so that an overflow faults and damages nothing. */
  .stack (NOLOAD) : { stack_bottom = .; . += 8K; stack_top = .; } > RAM
  .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);
  .bss (NOLOAD) : { bss_start = .; *(.bss* COMMON) . = ALIGN(4); bss_end = .; } > RAM
}
