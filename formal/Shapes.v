(* From the user's tensor to the one that the rules are about: the axes take their roles, and slices with no observation
   are left out (rule E0). Each step keeps the claim. *)
From Soscert Require Export RulesSound.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Record term := Term { weight : number; along1 : vector; along2 : vector; along3 : vector }.
(* Each observed position comes with the entry of the dual tensor there. *)
Record instance := Instance { n1 : nat; n2 : nat; n3 : nat; known : seq (nat * nat * nat * number); terms : seq term }.

Definition relabel (f : nat * nat * nat -> nat * nat * nat) (s : seq (nat * nat * nat * number)) := [seq (f e.1, e.2) | e <- s].
Definition rotate (P : instance) := Instance (n2 P) (n3 P) (n1 P) (relabel (fun p => (p.1.2, p.2, p.1.1)) (known P))
  [seq Term (weight t) (along2 t) (along3 t) (along1 t) | t <- terms P].
Definition exchange (P : instance) := Instance (n1 P) (n3 P) (n2 P) (relabel (fun p => (p.1.1, p.2, p.1.2)) (known P))
  [seq Term (weight t) (along1 t) (along3 t) (along2 t) | t <- terms P].

Definition occupied P a := has (fun e => e.1.1.1 == a) (known P).
Definition squeeze (P : instance) :=
  let kept := filter (occupied P) (iota 0 (n1 P)) in
  Instance (size kept) (n2 P) (n3 P)
    (relabel (fun p => (index p.1.1 kept, p.1.2, p.2)) [seq e <- known P | e.1.1.1 \in kept])
    [seq Term (weight t) (memo (size kept) (fun a => along1 t (nth 0%N kept a))) (along2 t) (along3 t) | t <- terms P].
Definition zero_elsewhere P :=
  all (fun a => occupied P a || all (fun t => equal (along1 t a) 0) (terms P)) (iota 0 (n1 P)).

(* Squeezes the first [count] axes, turning each to the back, and goes on with [next]. *)
Fixpoint squeezed count (next : instance -> bool) P :=
  if count is count.+1 then if zero_elsewhere P then squeezed count next (rotate (squeeze P)) else false else next P.

Definition dual_at (P : instance) : nat -> pair -> option number :=
  memo (n1 P) (fun a => let slice := [seq e <- known P | e.1.1.1 == a] in
    memo2 (n2 P) (n3 P) (fun p => omap snd (ohead [seq e <- slice | (e.1.1.2, e.1.2) == p]))).
Definition no_term := Term 0 (fun=> 0%num) (fun=> 0%num) (fun=> 0%num).
Definition passes (E : evidence) (P : instance) :=
  let dual := dual_at P in let term := nth no_term (terms P) in
  rules_hold (n1 P) (n2 P) (n3 P) (size (terms P)) (along1 \o term) (along2 \o term) (along3 \o term)
    (fun a p => isSome (dual a p)) (fun a p => odflt 0%num (dual a p)) E.

Section Claims.
Variable R : rcfType.

Definition length n (x : nat -> R) := Num.sqrt (\sum_(i < n) x i ^+ 2).
Definition entry_of P a b c : R :=
  \sum_(t <- terms P) value (weight t) * value (along1 t a) * value (along2 t b) * value (along3 t c).
Definition total_of P : R := \sum_(t <- terms P) value (weight t) *
  length (n1 P) (value \o along1 t) * length (n2 P) (value \o along2 t) * length (n3 P) (value \o along3 t).

(* The terms are the only completion of least nuclear norm. Here each weight is taken into its vectors. *)
Definition claim P := forall k (u v w : 'I_k -> nat -> R),
  let entry a b c := \sum_t u t a * v t b * w t c in
  let total := \sum_t length (n1 P) (u t) * length (n2 P) (v t) * length (n3 P) (w t) in
  (forall a b c, (a, b, c) \in unzip1 (known P) -> entry a b c = entry_of P a b c) ->
  total_of P <= total /\
  (total <= total_of P -> forall a b c, (a < n1 P)%N -> (b < n2 P)%N -> (c < n3 P)%N -> entry a b c = entry_of P a b c).

Lemma relabelled f s p : p \in unzip1 (relabel f s) -> exists2 q, q \in unzip1 s & p = f q.
Proof. by move=> inside; apply/mapP; move: inside; rewrite /unzip1 -!map_comp. Qed.

Lemma rotate_claim P : claim (rotate P) -> claim P.
Proof.
move=> claimed k u v w entry total matches.
have turned a b c : entry_of (rotate P) b c a = entry_of P a b c by rewrite /entry_of big_map; apply: eq_bigr => t _ /=; ring.
have turn a b c : \sum_t v t b * w t c * u t a = entry a b c by apply: eq_bigr => t _; ring.
have [? ? ? /relabelled [[[a b] c] /matches ? [-> -> ->]] | ] := claimed k v w u; first by rewrite turn turned.
have -> : total_of (rotate P) = total_of P by rewrite /total_of big_map; apply: eq_bigr => t _ /=; ring.
rewrite (_ : \sum_t _ = total) => [low only|]; last by apply: eq_bigr => t _ /=; ring.
by split=> // /only same a b c *; rewrite -turn -turned same.
Qed.

Lemma exchange_claim P : claim (exchange P) -> claim P.
Proof.
move=> claimed k u v w entry total matches.
have turned a b c : entry_of (exchange P) a c b = entry_of P a b c by rewrite /entry_of big_map; apply: eq_bigr => t _ /=; ring.
have turn a b c : \sum_t u t a * w t c * v t b = entry a b c by apply: eq_bigr => t _; ring.
have [? ? ? /relabelled [[[a b] c] /matches ? [-> -> ->]] | ] := claimed k u w v; first by rewrite turn turned.
have -> : total_of (exchange P) = total_of P by rewrite /total_of big_map; apply: eq_bigr => t _ /=; ring.
rewrite (_ : \sum_t _ = total) => [low only|]; last by apply: eq_bigr => t _ /=; ring.
by split=> // /only same a b c *; rewrite -turn -turned same.
Qed.

Lemma length_zero n x : length n x = 0 -> forall i, (i < n)%N -> x i = 0.
Proof. by move=> /(@norm_vanishes _ _ (fun i : 'I_n => x i)) zero i inside; apply: (zero (Ordinal inside)). Qed.

Lemma squeeze_claim P : zero_elsewhere P -> claim (squeeze P) -> claim P.
Proof.
move=> /allP zero claimed k u v w entry total matches; pose kept := filter (occupied P) (iota 0 (n1 P)).
pose pick (x : nat -> R) a := x (nth 0%N kept a); pose rest (x : nat -> R) := \sum_(a < n1 P | ~~ occupied P a) x a ^+ 2.
have rest0 x : 0 <= rest x by apply: sumr_ge0 => a _; apply: sqr_ge0.
have parts x : length (n1 P) x ^+ 2 = length (size kept) (pick x) ^+ 2 + rest x.
  rewrite ![length _ _ ^+ 2]sqr_norm [LHS](bigID (fun a : 'I_ _ => occupied P a)); congr (_ + _).
  by rewrite -(big_mkord (occupied P) (fun a => x a * x a)) -big_filter /index_iota subn0 (big_nth 0%N) big_mkord.
have unseen a : (a < n1 P)%N -> ~~ occupied P a -> forall i : 'I_(size (terms P)), value (along1 (nth no_term (terms P) i) a) = 0 :> R.
  move=> inside /negPf out i; move: (zero a); rewrite mem_iota out => /(_ inside) /(all_nthP no_term) /(_ i (ltn_ord i)).
  by move/(value_equal R) ->; rewrite value0.
have picked a b c : a \in kept -> entry_of (squeeze P) (index a kept) b c = entry_of P a b c.
  by move=> inside; rewrite /entry_of big_map; apply: eq_bigr => t _ /=; rewrite memoE nth_index.
have [? ? ? /relabelled [[[a b] c] inside [-> -> ->]] | ] := claimed k (pick \o u) v w.
  move: inside; rewrite /unzip1 -(filter_map fst (fun p => p.1.1 \in kept)) mem_filter => /andP[/= inside /matches].
  by rewrite picked // /pick nth_index.
have -> : total_of (squeeze P) = total_of P.
  rewrite /total_of big_map !(big_nth no_term) !big_mkord; apply: eq_bigr => i _ /=; congr (_ * _ * _ * _).
  apply/eqP; rewrite -(@eqr_expn2 _ 2) ?sqrtr_ge0 // parts [rest _]big1 ?addr0 => [|a out]; last by rewrite /= unseen ?expr0n.
  by apply/eqP; congr (Num.sqrt _ ^+ 2); apply: eq_bigr => a _ /=; rewrite memoE.
set less := \sum_t _ => low only; pose lost t := (length (n1 P) (u t) - length (size kept) (pick (u t))) * (length (n2 P) (v t) * length (n3 P) (w t)).
have lost0 t : 0 <= lost t.
  by rewrite !mulr_ge0 ?sqrtr_ge0 // subr_ge0; apply: le_of_squares; rewrite ?sqrtr_ge0 // parts ler_addl.
have difference : total - less = \sum_t lost t by rewrite -sumrB; apply: eq_bigr => t _; rewrite /lost /= -/kept; ring.
have shorter : less <= total by rewrite -subr_ge0 difference sumr_ge0.
split=> [|optimal a b c inside b_in c_in]; first exact: le_trans shorter.
have [seen | out] := boolP (occupied P a).
  have listed : a \in kept by rewrite mem_filter seen mem_iota.
  by rewrite -picked // -only ?index_mem ?(le_trans shorter) //= /pick nth_index.
rewrite /entry_of (big_nth no_term) big_mkord big1 => [|i _]; last by rewrite unseen // mulr0 !mul0r.
apply: big1 => t _; have /eqP : lost t = 0 by apply: sum_vanishes; rewrite // -difference subr_le0 (le_trans optimal).
rewrite !mulf_eq0 subr_eq0 => /or3P[/eqP same | /eqP/length_zero -> // | /eqP/length_zero -> //]; rewrite ?mulr0 ?mul0r //.
have /eqP := parts (u t); rewrite same addrC -subr_eq subrr eq_sym psumr_eq0 => [|? _]; last exact: sqr_ge0.
by move/allP/(_ (Ordinal inside)); rewrite mem_index_enum out sqrf_eq0 => /(_ isT)/eqP /= ->; rewrite !mul0r.
Qed.

Lemma squeezed_claim count (next : pred instance) : (forall P, next P -> claim P) -> forall P, squeezed count next P -> claim P.
Proof.
move=> sound; elim: count => // count IH P /and_then [zero /IH /rotate_claim]; exact: squeeze_claim.
Qed.

Lemma dual_known P a p : dual_at P a p -> (a, p.1, p.2) \in unzip1 (known P).
Proof.
rewrite /dual_at memoE memo2E; elim: (known P) => //= -[[[a' b] c] t] s IH /=; rewrite inE.
case: (a' =P a) => [-> /= | _ /IH ->]; last exact: orbT.
by case: (_ =P p) => [<- | _ /IH ->]; rewrite ?eqxx ?orbT.
Qed.

Lemma passes_claim E P : passes E P -> claim P.
Proof.
move=> /(rules_sound R) [positive bounds] k u v w entry total matches; pose term (i : 'I_(size (terms P))) := nth no_term (terms P) i.
pose size_of i := value (weight (term i)) * norm (values (n1 P) (along1 (term i))) * norm (values (n2 P) (along2 (term i)))
  * norm (values (n3 P) (along3 (term i))) : R.
move: (bounds size_of); set X := tensor_of _ _ _ _; have -> : \sum_i size_of i = total_of P by rewrite /total_of (big_nth no_term) big_mkord.
have same a p : X a p = entry_of P a p.1 p.2.
  rewrite /entry_of (big_nth no_term) big_mkord; apply: eq_bigr => i _; rewrite /size_of /term /outer /direction /=.
  by field; rewrite !lt0r_neq0 ?positive.
case/(_ (fun a p => entry a p.1 p.2) total) => [| a p /dual_known /matches | low only]; rewrite ?same //.
  apply: nuclear_degree4; exists [finType of 'I_k], (fun t (a : 'I_ _) => u t a), (fun t (b : 'I_ _) => v t b), (fun t (c : 'I_ _) => w t c).
  by split=> // a p; apply: eq_bigr => t _; rewrite mul1r mulrA.
split=> // /only equal a b c a_in b_in c_in.
by rewrite [LHS](equal (Ordinal a_in) (Ordinal b_in, Ordinal c_in)) same.
Qed.
End Claims.
