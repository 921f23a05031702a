# Builds today's jars for what resolves them from a repository. Source it from the checkout's root; it is no command.

maven() { mvn -B --no-transfer-progress "$@"; }
pom_value() { sed -n "s|.*<$1>\(.*\)</$1>.*|\1|p" pom.xml | sed -n 1p; }
published_modules() { sed -n 's|.*<artifactId>\(lock-.*\)</artifactId>.*|\1|p' holdfast-bom/pom.xml; }

# Gives Maven a local repository that links to all of the usual one except dev/holdfast. Every checkout and the first
# release have one version number, so a jar there could be anybody's.
use_own_repository() {
    local own=$PWD/.build/repository usual entry
    [[ $own != *[[:space:]]* ]] || own=$(mktemp -d) # Maven splits MAVEN_OPTS at each space
    mkdir -p .build "$own"
    rm -rf "$own/dev"
    mkdir "$own/dev"
    maven -q -N org.apache.maven.plugins:maven-help-plugin:3.5.1:evaluate \
        -Dexpression=settings.localRepository -Doutput="$PWD/.build/usual-repository"
    usual=$(<.build/usual-repository)
    mkdir -p "$usual"/{com,io,net,org} # most downloads go here, and are kept for other checkouts
    find "$own" -maxdepth 1 -type l -delete
    for entry in "$usual"/* "$usual"/dev/*; do
        entry=${entry#"$usual"/}
        [[ $entry == dev/holdfast || -e $own/$entry || ! -e $usual/$entry ]] || ln -s "$usual/$entry" "$own/$entry"
    done
    # Jobs that resume downloads would share one partial file, and Maven 3.8 then fails one of them.
    export MAVEN_OPTS="${MAVEN_OPTS-} -Dmaven.repo.local=$own -Daether.connector.resumeDownloads=false"
}

# Installs all modules in that repository, unless a calling script has done so. It prepares their tests too, which
# -DskipTests would not always do, so that `mvn surefire:test` needs no write to classes that other jobs are using.
build() {
    [[ ! ${JARS_BUILT-} ]] || return 0
    use_own_repository
    maven -q -T 2 -Dmaven.test.skip.exec -Dmaven.javadoc.skip -Dmaven.source.skip clean install \
        dependency:build-classpath -DincludeScope=runtime -Dmdep.outputFile=target/classpath
    export JARS_BUILT=1
}

# copy_checkout DIRECTORY: for a second build beside the checkout's own.
copy_checkout() {
    mkdir -p "$1"
    tar -c --exclude=target --exclude=.git --exclude=.build . | tar -x -C "$1"
}
