package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What Linux tells of processes and Java does not. Without /proc each question has a cautious answer. */
final class Proc {
    private static final int STATE = 0;
    private static final int GROUP = 2;
    private static final int FOREGROUND_GROUP = 5;
    private static final int THREADS = 17;

    private Proc() {}

    /** Returns a file's bytes, one to a character. */
    static String read(String process, String file) throws IOException {
        try (InputStream in = new FileInputStream("/proc/" + process + '/' + file)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        }
    }

    static boolean environmentContains(ProcessHandle process, String text) {
        try {
            return read("" + process.pid(), "environ").contains(text);
        } catch (IOException goneOrForeign) {
            return false;
        }
    }

    /** Unlike {@link ProcessHandle#children}, it does not go through all processes. A kernel may keep no such list. */
    static List<ProcessHandle> children(ProcessHandle parent) {
        List<ProcessHandle> children = new ArrayList<>();
        String[] threads = new File("/proc/" + parent.pid() + "/task").list();
        for (String thread : threads == null ? new String[0] : threads) {
            for (String pid : childrenOfThread(parent, thread).split(" ", -1)) {
                if (!pid.isEmpty()) {
                    ProcessHandle.of(Long.parseLong(pid)).ifPresent(children::add);
                }
            }
        }
        return children;
    }

    private static String childrenOfThread(ProcessHandle parent, String thread) {
        try {
            return read("" + parent.pid(), "task/" + thread + "/children").strip();
        } catch (IOException goneOrNotKept) {
            return "";
        }
    }

    /** Java counts a zombie as alive, and in a container there may be nobody to reap it. */
    static boolean isRunning(ProcessHandle process) {
        try {
            String[] stat = stat("" + process.pid());
            return process.isAlive() && !(stat[STATE].equals("Z") && stat[THREADS].equals("1"));
        } catch (IOException e) {
            return process.isAlive();
        }
    }

    /** Returns whether a terminal's Ctrl-C goes to this process, and to {@code other} too. */
    static boolean sharesForegroundWith(ProcessHandle other) {
        try {
            String[] own = stat("self");
            return own[GROUP].equals(own[FOREGROUND_GROUP]) && own[GROUP].equals(stat("" + other.pid())[GROUP]);
        } catch (IOException e) {
            return false;
        }
    }

    @SuppressWarnings("SystemConsoleNull") // it is null up to JDK 21, and again from 25
    static boolean outputIsTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/1")).toString().matches("/dev/(pts/|tty|console).*");
        } catch (IOException e) {
            return System.console() != null;
        }
    }

    /** Returns the fields after the program's name, which may hold spaces and brackets. */
    private static String[] stat(String process) throws IOException {
        String line = read(process, "stat");
        String[] fields = line.substring(line.lastIndexOf(')') + 1).strip().split(" ", -1);
        if (fields.length <= THREADS) {
            throw new IOException("The process has ended");
        }
        return fields;
    }
}
