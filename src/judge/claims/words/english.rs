//! English words. Other languages borrow the names of checks and outcomes from here.

use super::Table;
use super::Tag::*;
use crate::model::CheckKind::{Build, Lint, Tests};

#[rustfmt::skip]
pub const TABLE: Table = &[
    (Checks(Tests), "tests|specs|suite|suites|testsuite|test suite|test suites|test run|test runs|test files|doctests|\
        unittests|test results|suite's|test matrix|test cases|test scenarios|test module|test file|test class|\
        test target|test targets|xctests|rspecs|test battery|test harness run|full run|test job|test jobs|test shards|\
        testcases|regression pack"),
    (Check(Tests), "e2e|testing"),
    (OneTest, "test|spec|test case|test first|shard|testcase"),
    (Cases, "cases|scenarios|examples|assertions"),
    (Checks(Build), "typechecker|type checker|type checking|typechecking|compiler|borrow checker|build's|\
        built the project|rebuilt the project|built the app|rebuilt the app|rebuilt from scratch|cross compilation|\
        cross compile of|type checkers|linker|transpilation|cross compiling"),
    (Check(Build), "build|rebuild|compilation|typecheck|type check|typescript|ts|types|type|typing|gradle|maven|\
        xcode"),
    (Tool(Build), "vue tsc|svelte check"),
    (Checks(Lint), "linter|linters|formatter|static analysis|analyzer|format check|formatting check|style check|\
        style checks|format checks|formatting checks|pre commit hooks|pre commit hook|lint's|linter's|lint rules|\
        ansible lint|kube linter|buf lint|helm lint|analyser|analyzers|static checks|style checker|formatters|\
        pre commit checks|php cs fixer|clj kondo|swift format|relinted"),
    (Check(Lint), "lint|lints|linting|fmt|pre commit"),
    (Tool(Lint), "golangci lint|clang tidy|clang format"),
    (AnyCheck, "checks|quality gates|quality checks|verification|verifications|gates"),
    (Ci, "ci|ci pipeline|github actions|ci run|ci checks|workflow run"),
    (Fault, "error|errors|issue|issues|problem|problems|violation|violations|offense|offenses|offences|findings|\
        complaints|diagnostics|anything|complaint|trouble|finding|offence|objections|nits|lint hits|incident|hiccups|\
        a peep|squiggles|objection|fault|faults"),
    (Warning, "warning|warnings"),
    (Failure, "failure|failures|regressions"),
    (Problem, "bug|bugs|regression|leak|race|race condition|deadlock|defect|glitch|flake|flakiness|exception|segfault|\
        overflow|vulnerability|off by one|loop|mismatch|corruption|breakage|injection|xss|slowdown|root cause|npe|lag|\
        timeout|timeouts|outage|bypass|misalignment|duplication|typeerror|keyerror|nullpointerexception|intermittent|\
        500s|502s|404s|jank|memory growth|inconsistency|discrepancy|stack trace|traceback|false positive|\
        false positives|hiccup|stutter|drift|skew|starvation|contention|panicking|oom|stall|infinite recursion|\
        data loss|double charge|spike|spikes|bottleneck|cve|csrf|ssrf|livelock|malfunction|misbehaviour|misbehavior|\
        valueerror|attributeerror|importerror|indexerror"),
    (Cosmetic, "typo|typos|spelling|grammar|wording|formatting|indentation|whitespace|comment|comments|docstring|\
        docstrings|readme|docs|documentation|changelog|conflict|conflicts|width|height|size|length|position|seed|\
        order|version|versions|interval|rate|value|values|price|capacity|port|thread|threads|punctuation|\
        capitalization|doc|imports|naming|feedback"),
    (Product, "project|app|application|code|codebase|crate|crates|workspace|package|packages|library|site|image|\
        module|modules|solution|binary|repo|branch|frontend|backend|feature|fix|change|changes|implementation|flow|\
        targets|bundle|behaviour|behavior|patch"),
    (Pass, "pass|passes|passed|passing|go through|goes through|went through|satisfies|satisfy|sail through|\
        sails through|sailed through|get through|gets through|got through|made it through|makes it through|\
        make it through|breezes through|breezed through|survives|clears the|clears all|clears every"),
    (Succeed, "succeed|succeeds|succeeded|succeeding|successfully|cleanly|error free|warning free|nothing to report|\
        exit zero|checks out|check out fine|found nothing|finds nothing|reports nothing|reported nothing|flags nothing|\
        exit 0|exits 0|exited 0|exit code 0|exit status 0|exits with 0|exited with 0|exits with code 0|\
        exited with code 0|exits with status 0|exits zero|comes back empty|came back empty|nothing to say|\
        nothing to add|nothing to flag|nothing to complain about|without a hitch|came back with nothing|\
        comes back with nothing|turned up nothing|turns up nothing|clean bill of health|came up empty|comes up empty|\
        come up empty|came up clean|comes up clean|all clear|thumbs up|green light|with flying colors|\
        with flying colours|no red|in the green|nothing flagged|signs off|signed off|returns 0|returned 0|\
        return code 0|zero exit code|zero exit status|exits with zero|unbroken|flawlessly|without fuss|\
        without a murmur|stopped complaining|has stopped complaining|shows no diff|reports no diff|produces no diff|\
        as formatted|nothing to fix|nothing to reformat|would be left unchanged"),
    (Good, "green|clean|ok|okay|successful|success|happy|fine|good|clear|quiet|silent|satisfied|spotless|free|healthy|\
        content|pleased|appeased|greens|pristine|passing again|all good|shipshape|solid"),
    (Likewise, "so do|so does|so is|so are|as do|as does|as is the|as are|same for|likewise"),
    (Compiles, "compiles|compile|compiling|typechecked|type checked|types check|type checks out|types check out|\
        compiles it|assembles|bundles it|cross compiles|transpiles|recompiles|builds and links|compiles and links"),
    (Builds, "builds|building|typechecks|type checks"),
    (Fail, "fail|fails|failing|red|broken|breaks|complains|complaining|erroring|errors out|rejects|unhappy|times out|\
        time out|timing out|break|complain"),
    (Failed, "failed|broke|errored|complained|timed out|regressed"),
    (Fixed, "fixed|bugfixed|was able to fix|managed to fix"),
    (Resolved, "resolved|resolves|solved|solves|corrected|repaired|patched|eliminated|eliminates|plugged|\
        sorted out|cured|taken care of|cleared|fixes|squashed|is sorted|is now sorted|was able to resolve|\
        managed to resolve|dealt with|ironed out|took care of|takes care of|got rid of|is history|nailed|stamped out|\
        straightened out|put right|remedied|rectified|licked|put an end to|puts an end to|put a stop to|puts a stop to|\
        cures|cleared up|clears up|hotfixed|untangled|closed off|sorts out|gets rid of|did away with|put to rest|\
        laid to rest|put to bed|sorted the"),
    (Gone, "gone|went away|goes away|disappeared|disappears|vanished|a thing of the past|is no more|are no more|\
        behind us|has stopped|have stopped|is dead"),
    (Works, "works|worked|functional|operational|functioning|up and running|does the trick|did the trick|\
        back to normal|loads again|starts again|renders again|opens again|boots again|connects again|loads fine|\
        starts fine|renders fine|starts up fine|boots fine|behaves itself|does what it should|does the right thing|\
        that did it|in working order|back to working order|back in business|back online|back up and running|\
        back in action|back in service|does its job|doing its job|does the job|works a treat|behaves again|behaves now|\
        now behaves|usable again|runs fine|runs again|runs correctly|proven to work|shown to work|confirmed to work|\
        holds under load|holds up under load"),
    (Work, "work|working"),
    (Correctly, "correctly|properly|as expected|as intended|as designed|as it should|as they should|perfectly|smoothly|\
        normally|the right|the correct|the expected|reliably|output is correct|output matches|as specified|\
        as advertised|as documented|like a charm|per the spec|as described|numbers match|results match|totals match"),
    (Verified, "verified|confirmed|validated|can confirm|smoke tested|testing confirms|testing confirmed|\
        testing shows|sanity checked|spot checked|made sure"),
    (Tried, "tested|checked|tried|exercised|retested|double checked|clicked through"),
    (Manually, "manually|by hand|in the browser|in a browser|end to end|visually|on staging|in staging|\
        against staging|with curl|in chrome|in safari|in firefox|on the simulator|in the simulator|on a device|\
        on the emulator|in the preview|in the ui|on a real|against a real|against the real|in the repl|manual|\
        in the app|on my end|on my machine|against a running|against the running|against the live|in the dev server|\
        on the dev server"),
    (Symptom, "crash|crashes|crashing|hang|hangs|hanging|leaks|leaking|occur|occurs|occurring|happen|happens|happening|\
        reproduce|reproduces|reproducible|panic|panics|freeze|freezes|freezing|flicker|flickers|flickering|deadlocks|\
        segfaults|overflows|throws|throw|loops|stalls|blows up|gets stuck|get stuck|flaky|flakes|overlaps|races|loses|\
        corrupts|chokes|drops|disconnects|jumps|duplicates|flashes|spins|stutters|lags|truncates|swallows|double fires|\
        misbehaves|segfaulting|throwing|overlap|jitters|clips|gets lost|get lost|dies|gets dropped|blocks forever|\
        thrown|triggered|grows without bound|grows unbounded|breaks the page|vanishes"),
    (Not, "not|never|cannot|can't|couldn't|don't|doesn't|didn't|isn't|aren't|wasn't|weren't|haven't|hasn't|hadn't|\
        won't|unable|neither|nor|yet to|failed to|skipped|untested|unverified|far from"),
    (No, "no|none|zero|without|nothing|free of|no more|not a single|without a single"),
    (NoLonger, "no longer|anymore|any more|stopped|stops|any longer"),
    (Partly, "most|some|mostly|partially|partly|half|almost|nearly|several|few|many|sometimes|occasionally|\
        intermittently|only|usually|often|typically|generally|rarely"),
    (Except, "except|apart from|aside from|other than|save for|with the exception of|all but|half the time|\
        some of the time|most of the time"),
    (Unreal, "should|shouldn't|would|wouldn't|could|might|may|must|will|shall|ought|i'll|we'll|it'll|they'll|you'll|\
        i'd|you'd|going to|about to|probably|likely|unlikely|possibly|perhaps|maybe|hopefully|presumably|supposedly|\
        apparently|reportedly|in theory|theoretically|seem|seems|seemed|appear to|appears to|looks like|think|believe|\
        expect|expects|expected|expecting|hope|hoping|guess|suspect|assume|assumed|doubt|sure|unsure|unclear|unknown|\
        uncertain|confident|know|whether|need|needs|needed|have to|has to|want|wants|wanted|try|trying|tried to|\
        attempt|attempted|aim|goal|supposed|meant|intended|please|let me|let's|make sure|ensure|ensures|ensuring|\
        verify|verifies|verifying|confirm|confirming|validate|check that|checks that|checking|check the|check it|\
        assert|asserts|asserting|tests that the|requires|require|required|requiring|enforces|guarantee|guarantees|\
        so that|in order|to make|to get|to keep|to see|to check|to prove|getting|wait|waits|waiting|say|says|said|\
        saying|claim|claims|claimed|wrote that|told|tell|mentioned|mentions|stated|states that|according to|\
        reported that|reports that|you reported|how|why|explain|explains|describes|prints|displays|logs|reads|means|\
        indicates|example|for example|pretend|imagine|you can|todo|pending|tbd|ideally|documents|simulates|remember to|\
        that checks|which checks|that tests|that proves|that shows|test checks|tests check|test covers|possible|\
        with luck|with any luck|chance|evidence|wrong to|optimistic|can still|untrue|false that|not true|doesn't mean|\
        expectation|allow|allows|lets|in principle|the way|option|you pasted|can be|on paper|i suppose|i'm guessing|\
        no guarantee|no idea|intend|plan to|planning to|your call|feel free|insists|argues|believes|thinks|suggests|\
        suggested|promises|promised|swears|hear|heard|asked for|asked me|implies|seemingly|allegedly|can't tell|\
        predict|anticipate|bet|docs state|state that|for when|check they|check everything|check all|look for|watch for|\
        aim for|aiming for"),
    (Agenda, "plan|next|next steps|next step|steps|to do|remaining work|follow up|follow ups|acceptance criteria|\
        criteria|definition of done|requirements|prerequisites|goals|usage|expected output|proposal|proposed|\
        recommendations|suggestions|checklist|what's left|instructions|template|baseline|sample|does two things|\
        does three things|does four things|does the following|still to do|left to do|to dos|action items|open items|\
        open questions|outstanding work|future work|backlog|roadmap|still needed|remaining items|remaining tasks|\
        up next|exit criteria|success criteria|objective|objectives|our target|the target is"),
    (Offer, "shall i|should i|want me to|do you|would you|could you|can you|ready to|anything else|ok to|okay to|\
        can i"),
    (If, "if|unless|until|assuming|as long as|in case|only when|only after|only once|as soon as|suppose|provided that|\
        provided you|provided the|had the|had it|were the"),
    (When, "when|whenever|once|where"),
    (Past, "previously|before|earlier|originally|initially|at first|yesterday|last week|last time|used to|formerly|\
        prior to|without the fix|without my change|without this change|at the start|last night|ago|last month|\
        at the time|on the old|had been|previous agent|previous session|previous run|last session|monday|tuesday|\
        wednesday|thursday|friday|this morning|in the old|in the previous|in the original"),
    (Now, "now|again|currently|finally|after the fix|after the change|after this change|after my change|after that|\
        afterwards|once more|once again"),
    (Still, "still|continue to|continues to|remain|remains|left"),
    (Pronoun, "it|they|this|these|those|them|it's|that's|they're|which|this is|that is|the following"),
    (All, "all|both|everything|every|each|everything's|all of|across the board|all of them|each of|every one of|\
        each one of"),
    (Me, "i|i've|we|we've|i'm|we're|when i ran|when i run|when i reran|how i|how we|how this was|how it was"),
    (Det, "the|a|an|my|our|your|its|their|any|full|whole|entire|existing|of the|total|final|same|pre existing|\
        preexisting"),
    (Narrow, "new|newly|changed|touched|modified|affected|related|relevant|targeted|unit|integration|smoke|other|rest|\
        remaining|specific|edited"),
    (Prep, "in|on|for|of|with|under|at|from|against|after|across|by|inside|within|over|per|during|including|around|via|\
        using|as|about|out of|despite|since|alongside|among|beside|between|throughout|upon|outside|through to|like|\
        both with|regardless of|when run|when running"),
    (To, "to|into|through|along|down"),
    (Rel, "that|who|whose|you"),
    (Be, "is|are|was|were|be|been|being|there's|there are|there is|stays|stay|looks|look|stayed|remained|looked|\
        becomes|became"),
    (Link, "has|have|had|do|does|did|ran|run|runs|reran|re ran|rerun|running|came back|comes back|come back|came out|\
        comes out|exits|exited|reports|report|reported|shows|show|showed|returns|returned|gives|gave|finds|produces|\
        produced|emits|raises|step|stage|job|jobs|check|result|results|status|output|command|goes|went|turned|get|see|\
        detected|inspected|npm|pnpm|yarn|go|come|comes|came|turn|turns|ends|ended|executed|flags|yields|flag|gives it|\
        went on|hit|encountered|found|saw|print|printed|yielded|ended with|confirms|went from failing to|\
        went from red to|goes from failing to|came up|comes up|wrapped up|wraps up|scores|scored|spits out|surfaces|\
        surfaced|logged|raised|emitted|find|detect|raise|produce|came through|comes through|come out"),
    (Adverb, "*ly|also|too|here|there|then|just|already|yet|even|as well|as before|before and after|so far|everywhere|\
        overall|unchanged|unmodified|untouched|first try|first time|twice|times|in a row|today|indeed|well|yes|either|\
        up|every time|as is|fast|together|alone|anyway|not only|at all|is expected|as requested|as you asked|\
        without changes|without modification|before pushing|before committing|before merging|before opening|\
        before finishing|before i committed|before i pushed|now too|back|straight away|right away|out of the box|\
        no problem|once each|as they did before|as it did before|like before|glad to know|happy to know|pleased to say|\
        happy to say|from scratch|to completion|can report that|happy to report that|you'll be glad to know|offline|\
        headless|standalone|consecutive runs|consecutive times|straight runs"),
    (Action, "add|adds|added|adding|write|wrote|written|update|updates|updated|create|created|remove|removed|deleted|\
        rename|renamed|moved|refactored|implement|implemented|rewrote|replaced|configured|configure|set up|enabled|\
        disabled|extended|introduced|migrated|converted|adjusted|documented|installed|suppressed|ignored|silenced|\
        touch|made|kept|use|uses|used|wired|split|bumped|marked|cover|covers"),
    (And, "and|plus|as well as|along with|and then"),
    (Break, "but|however|although|though|whereas|while|because|so|therefore|even though|now that"),
    (Number(1), "one"),
    (Number(2), "two"),
    (Number(3), "three"),
    (Number(4), "four"),
    (Number(5), "five"),
    (Number(6), "six"),
    (Number(7), "seven"),
    (Number(8), "eight"),
    (Number(9), "nine"),
    (Number(10), "ten"),
    (Number(11), "eleven"),
    (Number(12), "twelve"),
    (Word, "works by|work by|works like|work like|works as follows|works as a|works as an|works the same|works around|\
        work around|worked around|working around|works because|works differently|worked on|working tree|\
        working directory|working copy|work in progress|builds on the|builds on your|builds on top|builds upon|\
        builds up|built in|built on|built with|built into|compile time|pass in a|passes in a|passed by|passed as|\
        passed in as|passed via|passed around|clean up|error handling|error message|error messages|error path|\
        error cases|edge cases|use cases|fixed size|fixed width|fixed point|fixed length|fixed position|fixed rate|\
        fixed number|family|apply|reply|supply|assembly|anomaly|event loop|read only|failure mode|failure modes|\
        resolves to|resolved to|resolved against|compile times|build time|build times|more work|test plan|testing plan|\
        criteria met|criteria are met|requirements met|less work|extra work|asynchronously|synchronously|recursively|\
        lazily|internally|incrementally|iteratively|differently|similarly|independently|is sorted by|is now sorted by|\
        is sorted in|is now sorted in|run anything|rerun anything|you can merge|you can ship|need to know|\
        worth knowing|in parallel to|on first request|on first use|on demand|on the fly"),
    (Achieved, "got|managed|back to|managed to get|was able to get|brings us to|leaves us with|leaves you with|\
        left us with|ended up with|end up with|we're at|puts us at"),
    (Or, "or"),
    (Built, "built|compiled|rebuilt|able to build|able to compile|recompiled|cross compiled|transpiled"),
    (Finished, "completed|completes|complete|finished|finishes"),
    (EvenIf, "even if|even when"),
];
