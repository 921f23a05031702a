<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.holdfast</groupId>
    <artifactId>holdfast</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lock-api</artifactId>
  <description>The API, the engine, the backend seam and the in-memory backend.</description>

  <properties>
    <module.name>dev.holdfast.lock</module.name>
    <!-- The common pool of a machine with four cores. -->
    <argLine>-Djava.util.concurrent.ForkJoinPool.common.parallelism=3</argLine>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <excludePackageNames>*.engine:*.journal:*.memory</excludePackageNames>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
