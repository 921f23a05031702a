# Writes Maven projects in $work, outside the checkout, as users would. Source it after build.sh; it is no command.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
version=$(pom_value version)
projects=

# dependencies [GROUP:]ARTIFACT[:VERSION]...: without a group it is Holdfast's, and the BOM gives its version.
dependencies() {
    local coordinates group artifact number
    for coordinates in "$@"; do
        [[ $coordinates == *:* ]] || coordinates=dev.holdfast:$coordinates
        IFS=: read -r group artifact number <<<"$coordinates"
        echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId>${number:+<version>$number</version>}</dependency>"
    done
}

bom="<dependency><groupId>dev.holdfast</groupId><artifactId>holdfast-bom</artifactId><version>$version</version>
    <type>pom</type><scope>import</scope></dependency>"

# project NAME MANAGED_DEPENDENCIES DEPENDENCIES
project() {
    projects+="<module>$1</module>"
    mkdir -p "$work/$1"
    cat >"$work/$1/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion><groupId>check</groupId><artifactId>$1</artifactId><version>1</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release><project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencyManagement><dependencies>$2</dependencies></dependencyManagement>
  <dependencies>$3</dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.14.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version></plugin>
  </plugins></build>
</project>
POM
}

# build_projects MAVEN_ARGUMENT...
build_projects() {
    echo "<project><modelVersion>4.0.0</modelVersion><groupId>check</groupId><artifactId>all</artifactId><version>1</version>
        <packaging>pom</packaging><modules>$projects</modules></project>" >"$work/pom.xml"
    (cd "$work" && MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS-}" maven "$@")
}
