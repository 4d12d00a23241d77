#include "host/boot_line.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

static bool has_program(const char *root, const char *name) {
    cleanup(freep) char *in_sbin = format("%s/usr/sbin/%s", root, name), *in_bin = format("%s/usr/bin/%s", root, name);

    return access(in_sbin, X_OK) == 0 || access(in_bin, X_OK) == 0;
}

/* At the end of the variable that comes last on the line, since the last value of an argument counts. */
static void advise_grub(FILE *out, const char *argument, const char *file, const char *command) {
    fprintf(out,
            "\n# With GRUB:\n"
            "printf '\\n%%s\\n' 'GRUB_CMDLINE_LINUX_DEFAULT=\"$GRUB_CMDLINE_LINUX_DEFAULT %s\"' | sudo tee -a %s\n"
            "sudo %s && sudo reboot\n",
            argument, file, command);
}

/* Cloud images set the variable anew in this directory, which is read after /etc/default/grub. */
static void advise_update_grub(FILE *out, const char *argument) {
    advise_grub(out, argument, "/etc/default/grub.d/zz-agentmon.cfg", "update-grub");
}

static void advise_grubby(FILE *out, const char *argument) {
    fprintf(out, "\n# With grubby:\nsudo grubby --update-kernel=ALL --args='%s' && sudo reboot\n", argument);
}

/* The file's first value of a key counts, so the argument joins one that is there. */
static void advise_wsl(FILE *out, const char *argument) {
    fprintf(out,
            "\n# For WSL2, in PowerShell on Windows:\n"
            "$file = \"$env:USERPROFILE\\.wslconfig\"; $text = [string](Get-Content -Raw $file -ErrorAction Ignore)\n"
            "$key = '(?im)^(\\s*kernelCommandLine\\s*=[^\\r\\n#]*)'\n"
            "if ($text -notmatch $key) { $text = \"[wsl2]`r`nkernelCommandLine=`r`n$text\" }\n"
            "[IO.File]::WriteAllText($file, ($text -replace $key, '$1 %s')); wsl --shutdown\n",
            argument);
}

void boot_line_advise(FILE *out, const char *root, const char *kernel_release, const char *argument) {
    if (strcasestr(kernel_release, "-WSL2")) {
        advise_wsl(out, argument);
    } else if (has_program(root, "grubby")) {
        advise_grubby(out, argument);
    } else if (has_program(root, "update-grub")) {
        advise_update_grub(out, argument);
    } else if (has_program(root, "grub2-mkconfig")) {
        advise_grub(out, argument, "/etc/default/grub", "grub2-mkconfig -o /boot/grub2/grub.cfg");
    } else if (has_program(root, "grub-mkconfig")) {
        advise_grub(out, argument, "/etc/default/grub", "grub-mkconfig -o /boot/grub/grub.cfg");
    } else {
        advise_update_grub(out, argument);
        advise_grubby(out, argument);
        advise_wsl(out, argument);
    }
}
