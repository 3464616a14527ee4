//! Java, Kotlin, Scala and Clojure.

use super::common::{FINDINGS, PROBLEM_COUNT, compiler};
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    gradle(tests("gradle test", &[&GRADLE_TEST, &GRADLE]), "test check test*Test *Test *Tests connected*Check")
        .skips_with("-x=test --exclude-task=test").compiles().settings("*.gradle *.gradle.kts gradle.properties")
        .default_for(&[("gradlew", "", "./gradlew test"), ("build.gradle build.gradle.kts", "", "gradle test")]),
    gradle(build("gradle build", &[&GRADLE]),
            "build assemble* compile* classes testClasses jar bootJar shadowJar bundle*").may_test(),
    gradle(lint("gradle lint", &[&GRADLE]),
            "lint lintDebug lintRelease ktlintCheck detekt spotlessCheck checkstyle* spotbugs* pmd*"),
    maven(tests("mvn test", &[&SUREFIRE, &MAVEN]), "test surefire:test failsafe:verify").skips_with(MAVEN_SKIPS)
        .compiles().settings("pom.xml maven.config")
        .default_for(&[("mvnw", "", "./mvnw test"), ("pom.xml", "", "mvn test")]),
    maven(tests("mvn test", &[&SUREFIRE, &MAVEN]), "verify integration-test").not_with(MAVEN_SKIPS).compiles(),
    maven(build("mvn build", &[&MAVEN]), "compile test-compile package install").may_test(),
    maven(build("mvn build", &[&MAVEN]), "verify").only_with(MAVEN_SKIPS),
    maven(lint("mvn lint", &[&MAVEN]), "checkstyle:check spotless:check spotbugs:check pmd:check ktlint:check"),
    tests("sbt test", &[&SBT]).spelling("sbt|sbtn").goals("test */test testOnly* testQuick*")
        .narrowed_by("testOnly* testQuick*").operands(Other).compiles().settings("build.sbt")
        .default_for(&[("build.sbt", "", "sbt test")]),
    build("sbt compile", &[&SBT]).spelling("sbt|sbtn").goals("compile */compile package assembly").operands(Other)
        .called("scalac"),
    lint("sbt lint", &[&SBT]).spelling("sbt|sbtn").goals("scalafmtCheck*").operands(Other),
    tests("mill test", &[&SBT]).spelling("mill").goals("test *.test").operands(Other).compiles(),
    tests("lein test", &[&CLOJURE]).operands(Names).default_for(&[("project.clj", "", "lein test")]),
    tests("clojure test", &[&CLOJURE]).spelling("clojure|clj").only_with("-M*:test* -X*:test* -A*:test*")
        .operands(Other),
    tests("ant test", &[&SUREFIRE, &GRADLE]).spelling("ant test|junit").compiles(),
    build("ant", &[&GRADLE]).spelling("ant compile|build|jar").called(""),
    lint("ktlint", &[&FINDINGS]).not_with("-F --format").silent().fixes_with("-F --format"),
    lint("detekt", &[&FINDINGS]).operands(Other),
    lint("clj-kondo", &[&PROBLEM_COUNT, &FINDINGS]).only_with("--lint"),
    compiler("javac"),
    compiler("kotlinc"),
    tests("junit testng kotest spock scalatest munit espresso robolectric", &[]).name_only().everyday("espresso"),
    lint("checkstyle spotless spotbugs pmd ktfmt scalafmt scalafix", &[]).name_only().everyday("spotless"),
];

const MAVEN_SKIPS: &str = "-DskipTests -Dmaven.test.skip";

const fn maven(runner: Runner, goals: &'static str) -> Runner {
    runner
        .spelling("mvn|mvnw|mvnd")
        .goals(goals)
        .valued("-f --file -s --settings -P -T -D")
        .narrowed_by("-pl: --projects: -rf: -Dtest -Dit.test -Dgroups -DexcludedGroups")
        .lenient_with("-Dmaven.test.failure.ignore -DtestFailureIgnore -fn --fail-never")
        .operands(Other)
}

const fn gradle(runner: Runner, goals: &'static str) -> Runner {
    runner
        .spelling("gradle|gradlew|gradlew.bat")
        .goals(goals)
        .not_with("-m help tasks")
        .valued("-x --exclude-task -p -P -D --project-dir --console --task --configuration")
        .narrowed_by("--tests:")
        .watches_with("-t")
        .operands(Other)
}

static SUREFIRE: Format = test_output(&[
    total(
        "Tests run:",
        r"^(\[\w+\] +)?(?<table>Tests run: \d+, Failures: \d+, Errors: \d+(, Skipped: \d+)?)(, Flakes: \d+)?$",
    ),
    error("<<< ", r"<<< (FAILURE|ERROR)!"),
    ran("Tests run:", r"Tests run: [1-9]"),
    empty("No tests|Tests are skipped", r"No tests to run|Tests are skipped"),
    not_started("No tests ", r"No tests (were executed|matching pattern)"),
    failure("There are test failures", r"There are test failures"),
])
.fails_at(End, "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0");

static GRADLE_TEST: Format = test_output(&[
    count(" completed, ", r"^(?<tally>\d+ tests? completed, .*)"),
    empty("NO-SOURCE|SKIPPED", r"^> Task \S*(:test|Test) (NO-SOURCE|SKIPPED)"),
    not_started("No tests found for", r"No tests found for given includes"),
    ran("> Task ", r"^> Task \S*(:test|Test)( UP-TO-DATE| FROM-CACHE)?$"),
    failure(" FAILED|failing tests", r"^\S+ > .* FAILED$|There were failing tests"),
]);

static SBT: Format = format(
    ANY,
    &[
        count("Tests: succeeded|: Total ", r"^\[\w+\] (Tests|Passed|Failed|Error): (?<table>(succeeded|Total) \d.*)"),
        empty("No tests", r"^\[info\] No tests (were executed|to run)"),
        total("[success]|All tests passed", r"^\[success\] Total time|^\[info\] All tests passed"),
        failure("[error]|FAILED ***", r"^\[error\] (Total time|Failed tests|\(.*\) )|\*\*\* .*FAILED \*\*\*"),
    ],
)
.fails_at(End, "[error] Failed tests:")
.guessed_for(TESTS);

static CLOJURE: Format = test_output(&[
    count("tests containing", r"^Ran (?<total>\d+) tests containing"),
    total(" failures, ", r"^(?<tally>\d+ failures, \d+ errors)\.$"),
    total(" assertions, ", r"^(?<tally>\d+ tests, \d+ assertions, .*failures)\.$"),
]);

static MAVEN: Format = format(
    ANY,
    &[
        not_started(
            "no POM|Unknown lifecycle|Could not transfer|selected project",
            r"there is no POM in this directory|Unknown lifecycle phase|Could not transfer artifact|Could not find the selected project",
        ),
        total("BUILD SUCCESS", r"^(\[INFO\] )?BUILD SUCCESS$"),
        failed("BUILD FAILURE", r"^(\[\w+\] )?BUILD FAILURE"),
        failure(
            "[ERROR]",
            r"^\[ERROR\] (Failed to execute goal|COMPILATION ERROR|.*\[Help 1\]|Re-run Maven|To see the full stack)",
        )
        .trails(),
        error("[ERROR]", r"^\[ERROR\]"),
    ],
);

pub(super) static GRADLE: Format = format(
    ANY,
    &[
        not_started(
            "not found in |Unknown command-line|Gradle build",
            r"^(Task|Project) '.*' not found in |^Unknown command-line option|does not contain a Gradle build",
        ),
        total("BUILD SUCCESSFUL", r"^BUILD SUCCESSFUL"),
        failed("BUILD FAILED", r"^BUILD FAILED"),
        failure(
            "FAILURE: Build|FAILED|Execution failed",
            r"^FAILURE: Build|^> Task \S+ FAILED|^Execution failed for task",
        ),
        error("e: ", r"^e: \S+\.kts?"),
    ],
);
