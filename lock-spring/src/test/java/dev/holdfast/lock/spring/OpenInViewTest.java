package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.CollectionTable;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.OneToMany;
import jakarta.persistence.PersistenceContext;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.io.Serializable;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.annotations.SQLRestriction;
import org.hibernate.stat.Statistics;
import org.hibernate.type.SqlTypes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * Entities that were read before the lock, with Hibernate on a real PostgreSQL. One test goes through Boot's own
 * open-in-view; the others have the same session bound to their thread, and play the last holder with plain SQL.
 */
@ExtendWith(OutputCaptureExtension.class)
class OpenInViewTest {
    private static PostgresServer postgres;
    private static ConfigurableApplicationContext context;
    private static Purses service;
    private static JdbcTemplate jdbc;
    private static EntityManagerFactory factory;

    private EntityManager view;

    @Entity(name = "Purse")
    static class Purse {
        @Id
        long id;

        long balance;
        String note;

        @Embedded
        Limit limit;

        @Transient
        long balanceAtLoad;

        @ManyToOne(fetch = FetchType.LAZY, cascade = CascadeType.ALL)
        Keeper keeper;

        @OneToMany(cascade = CascadeType.ALL, orphanRemoval = true)
        @JoinColumn(name = "purse_id", nullable = false)
        List<Coin> coins = new ArrayList<>();

        @ElementCollection(fetch = FetchType.EAGER)
        @CollectionTable(name = "label")
        @Column(name = "text")
        Map<String, String> labels = new HashMap<>();

        @PostLoad
        void loaded() {
            balanceAtLoad = balance;
        }

        long balance() {
            return balance;
        }
    }

    @Embeddable
    record Limit(Long most, String currency) {}

    interface Valuable {}

    @MappedSuperclass
    static class Numbered {
        @Id
        long id;
    }

    @Entity(name = "Coin")
    static class Coin extends Numbered implements Valuable {
        long worth;
    }

    @Entity(name = "Keeper")
    static class Keeper {
        @Id
        long id;

        @Version
        long version;

        long visits;
        String name;

        @Lob
        String story;

        String name() {
            return name;
        }
    }

    record ShelfId(long shop, String sku) implements Serializable {}

    @Entity(name = "Shelf")
    @IdClass(ShelfId.class)
    static class Shelf {
        @Id
        long shop;

        @Id
        String sku;

        long stock;
    }

    /** Has no {@code equals}. */
    public static class Tally {
        public long count;
    }

    /** Has none either. */
    public static class Visits {
        public long count;
    }

    public static class TallyAsText implements AttributeConverter<Tally, String> {
        @Override
        public String convertToDatabaseColumn(Tally tally) {
            return Long.toString(tally.count);
        }

        @Override
        public Tally convertToEntityAttribute(String text) {
            Tally tally = new Tally();
            tally.count = Long.parseLong(text);
            return tally;
        }
    }

    @Entity(name = "Card")
    static class Card {
        @Id
        long id;

        @Convert(converter = TallyAsText.class)
        Tally stamps;

        @JdbcTypeCode(SqlTypes.JSON)
        Visits visits;
    }

    @Embeddable
    static class Punches {
        @Convert(converter = TallyAsText.class)
        Tally punched;
    }

    @Entity(name = "Ticket")
    static class Ticket {
        @Id
        long id;

        @Embedded
        Punches punches;
    }

    @Embeddable
    static class Size {
        long width;

        long getWidth() {
            return width;
        }

        void setWidth(long width) {
            this.width = width;
        }
    }

    /** Has property access, and setters that take no null. */
    @Entity(name = "Basket")
    static class Basket {
        long id;
        long weight;
        Size size;
        Coin deposit;
        List<String> contents;

        @Id
        long getId() {
            return id;
        }

        void setId(long id) {
            this.id = id;
        }

        long getWeight() {
            return weight;
        }

        void setWeight(long weight) {
            this.weight = weight;
        }

        @Embedded
        Size getSize() {
            return size;
        }

        void setSize(Size size) {
            this.size = Objects.requireNonNull(size);
        }

        @ManyToOne(cascade = CascadeType.ALL)
        Coin getDeposit() {
            return deposit;
        }

        void setDeposit(Coin deposit) {
            this.deposit = Objects.requireNonNull(deposit);
        }

        @ElementCollection
        @CollectionTable(name = "item")
        @Column(name = "text")
        List<String> getItems() {
            return contents;
        }

        @SuppressWarnings("ReferenceEquality") // it must not empty the list that it is given
        void setItems(List<String> items) {
            if (contents == null) {
                contents = items;
            } else if (contents != items) {
                contents.clear();
                contents.addAll(items);
            }
        }
    }

    @Entity(name = "Voucher")
    @SQLRestriction("not spent")
    static class Voucher {
        @Id
        long id;

        boolean spent;
        String note;
    }

    /** Has no table: it only maps the rows of a native query. */
    @Entity(name = "Total")
    static class Total {
        @Id
        long amount;
    }

    interface Coins extends JpaRepository<Coin, Long> {
        @WithLock(key = "'coin:' + #id")
        @Override
        boolean existsById(Long id);
    }

    static class Purses {
        @PersistenceContext
        EntityManager entities;

        @WithLock(key = "'purse:' + #id", timeout = "60s")
        @Transactional
        public void credit(long id) {
            entities.find(Purse.class, id).balance++;
        }

        @WithLock(key = "'purse:1'")
        @Transactional
        public void locked(Runnable work) {
            work.run();
        }

        @WithLock(key = "'purse:1'")
        public void withoutTransaction(Runnable work) {
            work.run();
        }

        @WithLock(key = "'purse:1'")
        @Transactional
        public CompletableFuture<Long> later() {
            return CompletableFuture.completedFuture(entities.find(Purse.class, 1L).balance);
        }

        @WithLock(key = "'purse:1'")
        @Transactional
        public void underSnapshot() {}

        @WithLock(key = "'purse:1'")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void onItsOwn() {}

        @WithLock(key = "'purse:1'")
        @Transactional
        public void save(Purse purse) {
            entities.merge(purse);
        }

        @WithLock(key = "'keeper:' + #keeper")
        public void byEntity(Keeper keeper) {}

        @WithLock(key = "'purse:1'")
        @Transactional
        public void fill(Size size, List<String> items) {
            size.width++;
            items.add("bread");
        }

        @WithLock(key = "'purse:1'")
        public void inList(List<Coin> coins) {}

        @WithLock(key = "'purse:1'")
        public void inArray(Coin... coins) {}

        @WithLock(key = "'purse:1'")
        public void asInterface(Valuable coin) {}

        @WithLock(key = "'purse:1'")
        public void asSuperclass(Numbered coin) {}
    }

    @RestController
    static class Web {
        @PersistenceContext
        EntityManager entities;

        @PostMapping("/credit")
        String credit() {
            Purse purse = entities.find(Purse.class, 1L);
            service.credit(purse.id);
            return purse.balance + " of " + purse.keeper.name();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @AutoConfigurationPackage
    @EnableJpaRepositories(considerNestedRepositories = true)
    static class Application {
        @Bean
        DistributedLock lock() {
            return DistributedLock.inMemory();
        }
    }

    @BeforeAll
    static void start() {
        postgres = PostgresServer.start();
        context = Applications.of(Application.class, Purses.class, Web.class)
                .web(WebApplicationType.SERVLET)
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "spring.datasource.url=" + postgres.url(),
                        "spring.datasource.username=" + postgres.user(),
                        "spring.datasource.password=" + postgres.password(),
                        "spring.datasource.hikari.maximum-pool-size=8", // as many as the requests: none to spare
                        "spring.jpa.properties.hibernate.generate_statistics=true",
                        "spring.jpa.hibernate.ddl-auto=create-only")
                .run();
        service = context.getBean(Purses.class);
        jdbc = context.getBean(JdbcTemplate.class);
        factory = context.getBean(EntityManagerFactory.class);
    }

    @AfterAll
    static void stop() {
        context.close();
        postgres.close();
    }

    @BeforeEach
    void openView() {
        jdbc.execute("""
                delete from item; delete from basket;
                delete from coin; delete from label; delete from purse; delete from keeper; delete from shelf;
                drop table if exists total;
                insert into keeper (id, version, visits, name, story) values (1, 0, 0, 'Ann', lo_from_bytea(0, 'long'));
                insert into purse (id, balance, keeper_id, most, currency) values (1, 0, 1, 10, 'EUR');
                insert into coin (id, worth, purse_id) values (1, 1, 1);
                insert into label (purse_id, labels_key, text) values (1, 'colour', 'red');
                insert into shelf (shop, sku, stock) values (1, 'a', 0), (1, 'b', 0)
                """);
        view = factory.createEntityManager();
        TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(view));
    }

    @AfterEach
    void closeView() {
        TransactionSynchronizationManager.unbindResourceIfPossible(factory);
        view.close();
        assertThat(Contexts.heldKeys(context.getBean(DistributedLock.class))).isEmpty();
    }

    /** On another thread, and so outside this one's transaction. */
    private static void lastHolder(String sql) {
        CompletableFuture.runAsync(() -> jdbc.execute(sql)).join();
    }

    private static List<String> stored(String sql) {
        return jdbc.queryForList(sql, String.class);
    }

    private static TransactionTemplate transaction(int isolation) {
        TransactionTemplate template = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
        template.setIsolationLevel(isolation);
        return template;
    }

    private static TransactionTemplate transaction() {
        return transaction(TransactionDefinition.ISOLATION_DEFAULT);
    }

    private Purse purse() {
        return view.find(Purse.class, 1L);
    }

    private Basket basket() {
        lastHolder("insert into basket (id, weight, width, deposit_id) values (1, 0, 1, 1);"
                + "insert into item (basket_id, text) values (1, 'apple')");
        Basket basket = view.find(Basket.class, 1L);
        assertThat(basket.getItems()).containsExactly("apple");
        return basket;
    }

    private Keeper keeper() {
        return transaction().execute(reading -> view.find(Keeper.class, 1L)); // a large object needs one
    }

    @Test
    void noCreditIsLostWhenTheControllerLooksTheEntityUpFirst() throws Exception {
        jdbc.execute("update keeper set story = null");
        URI uri =
                URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/credit");
        HttpRequest request = HttpRequest.newBuilder(uri)
                .POST(HttpRequest.BodyPublishers.noBody())
                .build();
        HttpClient http = HttpClient.newHttpClient();
        Callable<String> credit =
                () -> http.send(request, HttpResponse.BodyHandlers.ofString()).body();
        ExecutorService threads = Executors.newFixedThreadPool(8);
        List<String> answers = new ArrayList<>();
        try {
            for (Future<String> answer : threads.invokeAll(Collections.nCopies(200, credit))) {
                answers.add(answer.get());
            }
        } finally {
            threads.shutdown();
        }
        assertThat(stored("select balance from purse")).containsExactly("200");
        assertThat(answers).hasSize(200).doesNotHaveDuplicates().allMatch(answer -> answer.matches("\\d+ of Ann"));
    }

    @Test
    void callersEntityIsRefreshedInPlaceAndStaysManaged() {
        Purse purse = purse();
        List<Coin> coins = purse.coins;
        lastHolder("update purse set balance = 5, most = 20");
        service.locked(() -> purse.balance++);
        assertThat(purse.balanceAtLoad).isEqualTo(5);
        assertThat(purse.limit).isEqualTo(new Limit(20L, "EUR"));
        assertThat(purse()).isSameAs(purse);
        assertThat(purse.coins).isSameAs(coins).hasSize(1);
        transaction().executeWithoutResult(later -> purse.note = "after");
        assertThat(stored("select balance || note || most from purse")).containsExactly("6after20");
    }

    @Test
    void entityBehindAProxyIsRefreshed() {
        Purse proxy = view.getReference(Purse.class, 1L);
        assertThat(proxy.balance()).isZero();
        lastHolder("update purse set balance = 5");
        service.withoutTransaction(() -> assertThat(proxy.balance()).isEqualTo(5));
        assertThat(view.contains(proxy)).isTrue();
    }

    @Test
    void futureAndTemplateSeeFreshStateToo() {
        Purse purse = purse();
        lastHolder("update purse set balance = 5");
        assertThat(service.later().join()).isEqualTo(5);
        lastHolder("update purse set balance = 6");
        context.getBean(LockTemplate.class)
                .run("purse:1", Duration.ZERO, held -> assertThat(purse.balance).isEqualTo(6));
    }

    @Test
    void callersUnsavedChangesAreKeptWithoutWritingStaleColumns() {
        Keeper keeper = keeper();
        Purse purse = purse();
        keeper.name = "Bea";
        purse.note = "mine";
        purse.labels.put("size", "big");
        purse.coins.get(0).worth = 7;
        Coin added = new Coin();
        added.id = 2;
        purse.coins.add(added);
        lastHolder("update purse set balance = 5");
        service.credit(1);
        assertThat(stored("select balance || note from purse")).containsExactly("6mine");
        assertThat(stored("select id || ':' || worth from coin order by id")).containsExactly("1:7", "2:0");
        assertThat(stored("select text from label order by text")).containsExactly("big", "red");
        assertThat(stored("select name from keeper")).containsExactly("Bea");
    }

    @Test
    void changeQueuedOnAnUnloadedCollectionAndARemovalAreKept() {
        Purse purse = purse();
        purse.labels.clear();
        purse.coins.clear();
        lastHolder("update purse set balance = 5");
        service.credit(1);
        assertThat(stored("select balance from purse")).containsExactly("6");
        assertThat(stored("select id::text from coin union all select text from label"))
                .isEmpty();
    }

    @Test
    void refreshWritesNothingByItself() {
        Purse purse = purse();
        purse.note = "never saved";
        lastHolder("update purse set balance = 5");
        service.withoutTransaction(() -> assertThat(purse.balance + purse.note).isEqualTo("5never saved"));
        assertThat(stored("select note from purse")).containsOnlyNulls();
    }

    @Test
    void loadedCollectionsAndTheirElementsAreRefreshed() {
        lastHolder("insert into coin (id, worth, purse_id) values (2, 2, 1)");
        Purse purse = purse();
        assertThat(purse.coins).hasSize(2);
        lastHolder("delete from coin where id = 1; update coin set worth = 20; update label set text = 'blue';"
                + "insert into coin (id, worth, purse_id) values (3, 3, 1)");
        service.locked(() -> {
            assertThat(purse.coins).extracting(coin -> coin.worth).containsExactlyInAnyOrder(20L, 3L);
            assertThat(purse.labels).containsExactly(Map.entry("colour", "blue"));
            assertThat(view.find(Coin.class, 1L)).isNull();
        });
        assertThat(stored("select worth from coin order by id")).containsExactly("20", "3");
    }

    @Test
    void versionedEntityWithALargeObjectIsRefreshed() {
        Keeper keeper = keeper();
        lastHolder("update keeper set visits = 5, version = 1");
        service.locked(() -> keeper.visits++);
        assertThat(stored("select visits || ':' || version from keeper")).containsExactly("6:2");
        assertThat(keeper.story).isEqualTo("long");
    }

    @Test
    void entitiesWithCompositeIdsAreRefreshed() {
        Shelf first = view.find(Shelf.class, new ShelfId(1, "a"));
        Shelf second = view.find(Shelf.class, new ShelfId(1, "b"));
        lastHolder("update shelf set stock = 5 where sku = 'b'");
        service.locked(() -> {
            first.stock++;
            second.stock++;
        });
        assertThat(stored("select sku || stock from shelf order by sku")).containsExactly("a1", "b6");
    }

    @Test
    void valuesWithoutEqualsAreComparedAsTheyAreStored() {
        lastHolder("delete from card; insert into card (id, stamps, visits) values (1, '0', '{\"count\":0}')");
        Card card = view.find(Card.class, 1L);
        lastHolder("update card set stamps = '5', visits = '{\"count\":7}'");
        service.locked(() -> {
            card.stamps.count++;
            card.visits.count++;
        });
        assertThat(stored("select stamps || ':' || (visits ->> 'count') from card"))
                .containsExactly("6:8");

        card.stamps.count = 20;
        lastHolder("update card set visits = '{\"count\":9}'");
        service.locked(() -> {});
        assertThat(stored("select stamps || ':' || (visits ->> 'count') from card"))
                .containsExactly("20:9");
    }

    @Test
    void valueWithoutEqualsInAnEmbeddableIsNoConflict() {
        lastHolder("delete from ticket; insert into ticket (id, punched) values (1, '0')");
        Ticket ticket = view.find(Ticket.class, 1L);
        service.locked(() -> ticket.punches.punched.count++);
        lastHolder("update ticket set punched = '5'");
        service.locked(() -> ticket.punches.punched.count++);
        assertThat(stored("select punched from ticket")).containsExactly("6");

        ticket.punches.punched.count++;
        lastHolder("update ticket set punched = '9'");
        assertThatThrownBy(() -> service.locked(() -> {})).isInstanceOf(OptimisticLockingFailureException.class);
    }

    @Test
    void settersAreNeverGivenNull() {
        Basket basket = basket();
        basket.getItems().add("bread");
        basket.deposit.worth = 7;
        lastHolder("update basket set weight = 5, width = 2");
        service.locked(() -> basket.weight += basket.size.width);
        assertThat(stored("select weight from basket")).containsExactly("7");
        assertThat(stored("select text from item")).containsExactlyInAnyOrder("apple", "bread");
        assertThat(stored("select worth from coin")).containsExactly("7");

        lastHolder("delete from item where text = 'apple'");
        service.locked(() -> assertThat(basket.getItems()).containsExactly("bread"));

        lastHolder("delete from item; delete from basket");
        service.locked(() -> assertThat(view.contains(basket)).isFalse());
        assertThat(basket.getItems()).containsExactly("bread");
        assertThat(view.contains(basket.deposit)).isTrue();
    }

    @Test
    void partOfAnEntityThatIsPassedIsSavedOrWarnedOf(CapturedOutput log) {
        Basket basket = basket();
        lastHolder("update basket set weight = 5");
        service.fill(basket.size, basket.getItems());
        assertThat(stored("select weight || ':' || width from basket")).containsExactly("5:2");
        assertThat(stored("select text from item")).containsExactlyInAnyOrder("apple", "bread");
        assertThat(log.getErr()).doesNotContain("it was passed");

        for (int i = 0; i < 2; i++) {
            assertThat(basket.getItems()).contains("apple");
            lastHolder("update basket set width = width + 5; insert into item (basket_id, text) values (1, 'cake')");
            service.fill(basket.size, basket.getItems());
        }
        assertThat(log.getErr())
                .containsOnlyOnce("Basket.size, which the refresh")
                .containsOnlyOnce("Basket.items, which the refresh");
    }

    @Test
    void rowThatTheLastHolderSoftDeletedIsGone(CapturedOutput log) {
        lastHolder("delete from voucher; insert into voucher (id, spent) values (1, false)");
        view.find(Voucher.class, 1L);
        lastHolder("update voucher set spent = true");
        service.locked(() -> assertThat(view.find(Voucher.class, 1L)).isNull());
        assertThat(log.getErr()).containsOnlyOnce("Voucher that its @SQLRestriction now hides");
    }

    @Test
    void rowThatTheCallerSoftDeletedDoesNotFailTheCall() {
        lastHolder("delete from voucher; insert into voucher (id, spent) values (1, false)");
        transaction().executeWithoutResult(outer -> {
            Voucher voucher = view.find(Voucher.class, 1L);
            voucher.spent = true;
            view.flush();
            service.credit(1);
            voucher.note = "later";
        });
        assertThat(stored("select spent || note from voucher")).containsExactly("truelater");
        assertThat(stored("select balance from purse")).containsExactly("1");
    }

    @Test
    void numberThatBothChangedIsRefusedAndARetryStartsAfresh() {
        purse().balance += 5;
        lastHolder("update purse set balance = 5");
        assertThatThrownBy(() -> service.credit(1))
                .isInstanceOf(OptimisticLockingFailureException.class)
                .hasMessageContainingAll("Purses.credit", "Purse 1", "balance");
        service.credit(1);
        assertThat(stored("select balance from purse")).containsExactly("6");
        assertThat(stored("select id from coin")).hasSize(1);
    }

    @Test
    void changeToADeletedOrNewerEntityIsRefused() {
        keeper().name = "Bea";
        lastHolder("update keeper set visits = 5, version = 1");
        assertThatThrownBy(() -> service.withoutTransaction(() -> {})).hasMessageContaining("newer version");
        view.find(Coin.class, 1L).worth = 9;
        lastHolder("delete from coin");
        assertThatThrownBy(() -> service.withoutTransaction(() -> {})).hasMessageContaining("was deleted");
    }

    @Test
    void textThatBothChangedIsTheCallersWithAWarning(CapturedOutput log) {
        Purse purse = purse();
        purse.note = "mine";
        purse.labels.put("size", "big");
        lastHolder("update purse set balance = 5, note = 'theirs'; update label set text = 'blue'");
        service.credit(1);
        assertThat(stored("select balance || note from purse")).containsExactly("6mine");
        assertThat(log.getErr()).containsOnlyOnce("Purse.note before the lock").containsOnlyOnce("Purse.labels before");
    }

    @Test
    void manyEntitiesCostAFewQueries() {
        lastHolder("insert into coin (id, worth, purse_id) select n, 0, 1 from generate_series(2, 600) n");
        Purse purse = purse();
        assertThat(purse.coins).hasSize(600);
        service.locked(() -> {}); // the first call also tries each type's table
        lastHolder("update coin set worth = 9 where id = 600");
        Statistics statistics = factory.unwrap(SessionFactory.class).getStatistics();
        statistics.clear();
        service.locked(() -> assertThat(view.find(Coin.class, 600L).worth).isEqualTo(9));
        assertThat(statistics.getPrepareStatementCount()).isLessThan(10);
    }

    @Test
    void entityWithNoTableIsWarnedOfAndTheOthersAreRefreshed(CapturedOutput log) {
        Runnable credit = () -> {
            view.createNativeQuery("select 7 as amount", Total.class).getSingleResult();
            purse();
            lastHolder("update purse set balance = balance + 5");
            service.credit(1);
        };
        credit.run();
        transaction().executeWithoutResult(outer -> credit.run());
        assertThat(stored("select balance from purse")).containsExactly("12");
        assertThat(log.getErr()).containsOnlyOnce("Total cannot be read by its id");
    }

    @Test
    void listenerAfterACommitSeesFreshState() {
        List<Long> visits = new ArrayList<>();
        transaction().executeWithoutResult(publisher -> {
            Keeper keeper = view.find(Keeper.class, 1L);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCompletion(int status) {
                    lastHolder("update keeper set visits = 5, version = 1");
                    service.withoutTransaction(() -> visits.add(keeper.visits));
                }
            });
        });
        assertThat(visits).containsExactly(5L);
    }

    @Test
    void snapshotThatAPoolWithoutAutoCommitLeftOpenIsEnded() {
        view.unwrap(Session.class).doWork(connection -> {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            connection.setAutoCommit(false);
        });
        view.createNativeQuery("select count(*) from purse").getSingleResult();
        lastHolder("update purse set balance = 5");
        service.locked(() -> assertThat(purse().balance).isEqualTo(5));
    }

    @Test
    void outerTransactionsEntitiesAreRefreshed(CapturedOutput log) {
        TransactionSynchronizationManager.unbindResource(factory);
        EntityManager shared = context.getBean(EntityManager.class);
        transaction().executeWithoutResult(outer -> {
            shared.find(Purse.class, 1L).note = "mine";
            lastHolder("update purse set balance = 5");
            service.credit(1);
            service.credit(1);
        });
        assertThat(stored("select balance || note from purse")).containsExactly("7mine");
        assertThat(log.getErr()).doesNotContain("snapshot");
    }

    @Test
    void outerTransactionsUnflushedRemovalsAndInsertsAreKept() {
        transaction().executeWithoutResult(outer -> {
            Purse purse = purse();
            view.remove(purse.coins.remove(0));
            view.remove(purse.keeper);
            purse.keeper = new Keeper();
            purse.keeper.id = 2;
            view.persist(purse.keeper);
            lastHolder("update purse set balance = 5");
            service.credit(1);
        });
        assertThat(stored("select balance || ':' || keeper_id from purse")).containsExactly("6:2");
        assertThat(stored("select id from keeper union all select id from coin"))
                .containsExactly("2");
    }

    @Test
    void outerSnapshotIsWarnedOfOnce(CapturedOutput log) {
        TransactionTemplate snapshot = transaction(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        snapshot.executeWithoutResult(outer -> service.onItsOwn());
        service.withoutTransaction(() -> snapshot.executeWithoutResult(underTheLock -> service.underSnapshot()));
        assertThat(log.getErr()).doesNotContain("snapshot");
        snapshot.executeWithoutResult(outer -> service.underSnapshot());
        snapshot.executeWithoutResult(outer -> service.underSnapshot());
        assertThat(log.getErr()).containsOnlyOnce("Purses.underSnapshot: it was called in a transaction");
    }

    @Test
    void snapshotThatIsTheConnectionsDefaultIsWarnedOf(CapturedOutput log) {
        view.unwrap(Session.class)
                .doWork(connection -> connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ));
        transaction()
                .executeWithoutResult(
                        outer -> context.getBean(LockTemplate.class).run("k", Duration.ZERO, held -> {}));
        assertThat(log.getErr()).containsOnlyOnce("LockTemplate in OpenInViewTest: it was called in a transaction");
    }

    @Test
    void detachedArgumentIsWarnedOf(CapturedOutput log) {
        Purse purse = purse();
        service.save(purse);
        assertThat(log.getErr()).doesNotContain("detached");
        view.clear();
        service.save(purse);
        service.save(purse);
        assertThat(log.getErr()).containsOnlyOnce("Purses.save: it was passed a detached Purse");
    }

    @Test
    void detachedEntityIsWarnedOfHoweverItIsDeclared(CapturedOutput log) {
        Coin coin = view.find(Coin.class, 1L);
        List<Coin> lazy = purse().coins;
        Runnable calls = () -> {
            service.inList(lazy);
            service.inList(List.of(coin));
            service.inArray(null, coin);
            service.asInterface(coin);
            service.asSuperclass(coin);
        };
        calls.run();
        assertThat(Hibernate.isInitialized(lazy)).isFalse();
        assertThat(log.getErr()).doesNotContain("detached");
        view.clear();
        service.inList(Collections.unmodifiableList(lazy)); // which cannot be read any more
        calls.run();
        calls.run();
        for (String method : List.of("inList", "inArray", "asInterface", "asSuperclass")) {
            assertThat(log.getErr()).containsOnlyOnce(method + ": it was passed a detached Coin");
        }
    }

    @Test
    void lazyProxyInAKeyIsRefused() {
        jdbc.execute("update keeper set story = null");
        assertThatThrownBy(() -> service.byEntity(purse().keeper))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("#keeper", "no toString()");
    }

    @Test
    void repositoryMethodLocks() {
        Coins coins = context.getBean(Coins.class);
        assertThat(coins.existsById(1L)).isTrue();
        transaction().executeWithoutResult(outer -> {
            coins.existsById(1L);
            assertThat(Contexts.heldKeys(context.getBean(DistributedLock.class)))
                    .containsExactly("coin:1");
        });
    }
}
