<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.holdfast</groupId>
  <artifactId>holdfast</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Holdfast</name>
  <description>A distributed lock for Java services, over Redis, ZooKeeper, MongoDB or a SQL database.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>holdfast-bom</module>
    <module>lock-api</module>
    <module>lock-fake</module>
    <module>lock-testkit</module>
    <module>lock-redis</module>
    <module>lock-zookeeper</module>
    <module>lock-jdbc</module>
    <module>lock-mongodb</module>
    <module>lock-spring</module>
    <module>lock-kotlin</module>
    <module>lock-shedlock</module>
    <module>lock-cli</module>
    <module>lock-alerts</module>
    <module>lock-examples</module>
    <module>tools/lock-simulation</module>
    <module>tools/lock-chaos</module>
    <module>tools/lock-benchmarks</module>
    <module>tools/lock-compatibility</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-12-25T00:00:00Z</project.build.outputTimestamp>
    <argLine/>
    <excludedGroups>matrix,scale</excludedGroups>
    <surefire.failIfNoSpecifiedTests>false</surefire.failIfNoSpecifiedTests>

    <!-- A module that is no library sets this. Any other belongs in holdfast-bom. -->
    <unpublished>false</unpublished>
    <gpg.skip>${unpublished}</gpg.skip>
    <maven.deploy.skip>${unpublished}</maven.deploy.skip>
    <maven.install.skip>${unpublished}</maven.install.skip>
    <maven.javadoc.skip>${unpublished}</maven.javadoc.skip>
    <maven.source.skip>${unpublished}</maven.source.skip>

    <assertj.version>3.27.7</assertj.version>
    <awaitility.version>4.4.0</awaitility.version>
    <curator.version>5.9.0</curator.version>
    <errorprone.version>2.42.0</errorprone.version>
    <h2.version>2.5.252</h2.version>
    <hikari.version>7.1.0</hikari.version>
    <jedis.version>8.0.2</jedis.version>
    <jqwik.version>1.9.3</jqwik.version>
    <jspecify.version>1.0.1</jspecify.version>
    <junit.version>5.14.5</junit.version>
    <lettuce.version>7.9.0.RELEASE</lettuce.version>
    <mariadb.version>3.5.11</mariadb.version>
    <mongodb.version>5.15.0</mongodb.version>
    <mysql.version>9.7.0</mysql.version>
    <netty.version>4.2.17.Final</netty.version> <!-- the one that Lettuce asks for -->
    <postgresql.version>42.7.15</postgresql.version>
    <redisson.version>4.8.0</redisson.version>
    <shedlock.version>7.9.0</shedlock.version>
    <slf4j.version>2.0.20</slf4j.version>
    <spring-boot.version>4.2.0</spring-boot.version>
    <spring-data-redis.version>4.2.0</spring-data-redis.version>
    <spring-integration.version>7.2.0</spring-integration.version>
    <testcontainers.version>2.0.5</testcontainers.version>

    <!-- Warnings are errors. Futures are this library's plumbing, and most are observed through a callback. -->
    <errorprone>-Xplugin:ErrorProne -XepExcludedPaths:.*/target/.* -Xep:FutureReturnValueIgnored:OFF</errorprone>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>${junit.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <!-- Lettuce and ZooKeeper ask for different lines of Netty, which cannot be mixed on one class path. -->
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>${netty.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>${jspecify.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>${slf4j.version}</version>
    </dependency>
    <!-- For @GuardedBy, which Error Prone checks. Nothing needs it at run time. -->
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_annotations</artifactId>
      <version>${errorprone.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>${assertj.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>${awaitility.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>${slf4j.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <id>enforce</id>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <requireJavaVersion>
                  <version>17</version>
                </requireJavaVersion>
                <requireMavenVersion>
                  <version>3.8.7</version>
                </requireMavenVersion>
                <banDuplicatePomDependencyVersions/>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
        <configuration>
          <parameters>true</parameters>
          <!-- Tests are compiled, as they run, on the class path. -->
          <useModulePath>false</useModulePath>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <useModulePath>false</useModulePath>
          <!-- Test JVMs are short-lived and mostly wait, so the optimising compiler would only cost time. -->
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC @{argLine}</argLine>
          <systemPropertyVariables>
            <org.slf4j.simpleLogger.defaultLogLevel>warn</org.slf4j.simpleLogger.defaultLogLevel>
            <org.slf4j.simpleLogger.log.dev.holdfast.lock.engine>error</org.slf4j.simpleLogger.log.dev.holdfast.lock.engine>
          </systemPropertyVariables>
          <!-- Only classes that ask for it, as the contract suite does, run their tests side by side. -->
          <properties>
            <configurationParameters>
              junit.jupiter.execution.parallel.enabled = true
              junit.jupiter.execution.parallel.config.strategy = fixed
              junit.jupiter.execution.parallel.config.fixed.parallelism = 12
              junit.jupiter.execution.parallel.config.fixed.max-pool-size = 12
              junit.jupiter.execution.timeout.default = 10m
              jqwik.database = target/jqwik-database
            </configurationParameters>
          </properties>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>${module.name}</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <version>3.3.1</version>
        <executions>
          <execution>
            <goals>
              <goal>jar-no-fork</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.12.0</version>
        <configuration>
          <doclint>all,-missing</doclint>
          <quiet>true</quiet>
          <notimestamp>true</notimestamp>
          <detectOfflineLinks>false</detectOfflineLinks>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <palantirJavaFormat>
              <version>2.103.0</version>
            </palantirJavaFormat>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The formatter check and Error Prone on all code, and NullAway on the source alone. -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <showWarnings>true</showWarnings>
              <compilerArgs>
                <arg>-Xlint:rawtypes,unchecked,deprecation</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${errorprone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.holdfast</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- The least client libraries that the docs name, for tests that are already compiled. See scripts/test. -->
    <profile>
      <id>oldest</id>
      <properties>
        <curator.version>5.6.0</curator.version>
        <hikari.version>5.0.1</hikari.version>
        <lettuce.version>6.2.0.RELEASE</lettuce.version>
        <mariadb.version>3.1.4</mariadb.version>
        <mongodb.version>5.2.0</mongodb.version>
        <mysql.version>8.0.33</mysql.version>
        <netty.version>4.1.94.Final</netty.version> <!-- the one that this Curator's ZooKeeper asks for -->
        <postgresql.version>42.6.0</postgresql.version>
      </properties>
    </profile>
    <!-- Signs what is published. See CONTRIBUTING.md. -->
    <profile>
      <id>release</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-gpg-plugin</artifactId>
            <version>3.2.8</version>
            <executions>
              <execution>
                <goals>
                  <goal>sign</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
