/* A fake of a program that cannot be had here: Microsoft's installer, the py launcher, the Store's stub.
 *
 * It appends its command line to FAKE_TRACE, prints FAKE_OUTPUT, and exits with FAKE_EXIT.
 */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

int main(void) {
    const char *trace = getenv("FAKE_TRACE"), *output = getenv("FAKE_OUTPUT"), *code = getenv("FAKE_EXIT");
    if (trace) fprintf(fopen(trace, "a"), "%s\n", GetCommandLineA());
    if (output) puts(output);
    return code ? (int)strtoul(code, NULL, 0) : 0;
}
