// A React Router app whose article comes some time after its route.
import { createElement as h, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, Link, RouterProvider, useParams } from "react-router";

function Home() {
  useEffect(() => void (document.title = "Home"), []);
  return h(Link, { to: "/news/7" }, "News");
}

function Article() {
  const { id } = useParams();
  const [loaded, setLoaded] = useState(false);
  const show = () => {
    setLoaded(true);
    document.title = `Article ${id}`;
  };
  useEffect(() => void setTimeout(show, 500), []);
  return loaded ? h("article", { "data-footfall-read": id }) : "Loading";
}

const routes = [
  { path: "/home", Component: Home },
  { path: "/news/:id", Component: Article },
];
const router = createBrowserRouter(routes, { basename: "/v1" });
createRoot(document.getElementById("app")).render(h(RouterProvider, { router }));
