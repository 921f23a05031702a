package check

import dev.holdfast.lock.kotlin.holding
import dev.holdfast.lock.testkit.fake.FakeLockStore
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlin.time.Duration.Companion.seconds

fun main() =
    FakeLockStore().use { store ->
        val lock = store.newClient()
        var balance = 0
        runBlocking {
            coroutineScope {
                repeat(50) { launch { lock.holding("account:42", 60.seconds) { balance = balance.also { delay(1) } + 1 } } }
            }
        }
        check(balance == 50) { "coroutines overlapped, and left $balance" }
        println("Kotlin ${KotlinVersion.CURRENT} locks")
    }
