// A Vue Router app, which also pushes each route as Tongji's users do. `window.hashMode` chooses its history.
import { createApp, h, onMounted, ref } from "vue";
import { createRouter, createWebHashHistory, createWebHistory, RouterLink, RouterView } from "vue-router";

const Home = {
  mounted: () => footfall("event", { name: "mounted" }),
  render: () => h(RouterLink, { to: "/news/7" }, () => "News"),
};

const Article = {
  props: ["id"],
  setup(props) {
    const loaded = ref(false);
    const show = () => {
      loaded.value = true;
      document.title = `Article ${props.id}`;
    };
    onMounted(() => setTimeout(show, 500));
    return () => (loaded.value ? h("article", { "data-footfall-read": props.id }) : "Loading");
  },
};

const router = createRouter({
  history: window.hashMode ? createWebHashHistory() : createWebHistory("/v1/"),
  routes: [
    { path: "/", redirect: "/home" },
    { path: "/home", component: Home },
    { path: "/news/:id", component: Article, props: true },
    { path: "/:unknown(.*)", redirect: "/home" },
  ],
});
router.beforeEach((to) => {
  if (to.path === "/home") document.title = "Home";
  window._hmt ??= [];
  _hmt.push(["_trackPageview", to.fullPath]);
});
createApp({ render: () => h(RouterView) }).use(router).mount("#app");
