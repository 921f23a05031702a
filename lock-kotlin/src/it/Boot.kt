package check

import dev.holdfast.lock.DistributedLock
import dev.holdfast.lock.kotlin.execute
import dev.holdfast.lock.kotlin.holding
import dev.holdfast.lock.spring.CurrentLock
import dev.holdfast.lock.spring.LockTemplate
import dev.holdfast.lock.spring.WithLock
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.single
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import org.springframework.boot.SpringBootVersion
import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.boot.runApplication
import org.springframework.stereotype.Service
import kotlin.time.Duration.Companion.seconds

@Service
open class Accounts {
    private var balance = 0

    @WithLock(key = ["'account:' + #id"], timeout = "60s")
    open suspend fun credit(id: Long) {
        balance = balance.also { delay(1) } + 1
    }

    @WithLock(key = ["'account:' + #id"])
    open fun balances(id: Long): Flow<Int> = flow { emit(balance.also { CurrentLock.handle().ensureHeld() }) }
}

@SpringBootApplication
open class Application

fun main() =
    runApplication<Application>("--holdfast.backend=memory", "--spring.main.banner-mode=off", "--logging.level.root=error").use { context ->
        val accounts = context.getBean(Accounts::class.java)
        val lock = context.getBean(DistributedLock::class.java)
        runBlocking {
            coroutineScope { repeat(50) { launch { accounts.credit(42) } } }
            check(accounts.balances(42).single() == 50) { "coroutines overlapped" }
            check(lock.holding("k", 5.seconds) { it.isHeld })
        }
        check(context.getBean(LockTemplate::class.java).execute("k", 5.seconds) { it.isHeld })
        println("Kotlin ${KotlinVersion.CURRENT} locks on Boot ${SpringBootVersion.getVersion()}")
    }
