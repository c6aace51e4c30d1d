
/* Takes the picture as 32x32 grey levels, and does the rest of the above in place. It computes in
 * float, so a pixel may differ from the desktop's by one level. `work` is as above. */
void lenet5_prepare(uint8_t pixels[32 * 32], void *work);
