# Builds and runs a module's program. Source it from the checkout's root; it is no command.

java=${JAVA_HOME:+$JAVA_HOME/bin/}java

# class_path MODULE: compiles the module and what it needs, unless a calling script has, and prints its class path.
class_path() {
    [[ ${JARS_BUILT-} ]] || mvn -B -q -pl "$1" -am compile dependency:build-classpath \
        -DincludeScope=runtime -Dmdep.outputFile=target/classpath >&2 || exit 1
    echo "$PWD/$1/target/classes:$(<"$1/target/classpath")"
}
