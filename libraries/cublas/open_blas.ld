/* OpenBLAS's destructor unmaps its buffers, but a stream may still be at work when the program exits. */
SECTIONS { /DISCARD/ : { *libopenblas*.a:*(.fini_array* .fini) } } INSERT BEFORE .init;
